import type { FieldConfigEditorBuilder, PanelProps } from '@grafana/data';
import React from 'react';

import { option } from '../registries';

/** addOptions registers a panel's own field options. Grafana drops those that a panel does not register. */
export function addOptions<Config>(
  builder: FieldConfigEditorBuilder<Config>,
  ...paths: Array<(keyof Config & string) | `${keyof Config & string}.${string}`>
): void {
  paths.forEach((path) => builder.addCustomEditor(option(path)));
}

export const hasRows = ({ data }: PanelProps) => data.series.some((frame) => frame.length > 0);

/** Message stands where a panel has nothing to draw. */
export function Message({ text = 'No data' }: { text?: string }) {
  return <p style={{ margin: 0, height: '100%', display: 'grid', placeItems: 'center' }}>{text}</p>;
}

/** Sketch frames a drawing of our own. Its marks take their colours and text from Grafana's libraries. */
export function Sketch({ width, height, children }: React.PropsWithChildren<{ width: number; height: number }>) {
  return (
    <svg data-sketch {...{ width, height }} fontSize={12} fill="currentColor" dominantBaseline="middle">
      {children}
    </svg>
  );
}

/** scale maps a span of values onto a span of pixels. */
export function scale(values: number[], from: number, to: number): (value: number) => number {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
}
