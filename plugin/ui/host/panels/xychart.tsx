import {
  formattedValueToString,
  getFieldMatcher,
  type MatcherConfig,
  PanelPlugin,
  type PanelProps,
} from '@grafana/data';
import type {
  FieldConfig,
  Options,
} from '@grafana/schema/dist/esm/raw/composable/xychart/panelcfg/x/XYChartPanelCfg_types.gen';
import React from 'react';

import { addOptions, Message, scale, Sketch } from './shared';

// Grafana's panel ignores noValue. It says "Err" without its fields, and draws bare axes without rows.
function Points({ data, width, height, options }: PanelProps<Options>) {
  const [frame] = data.series;
  const [mapped] = options.series;
  const find = (choice?: { matcher: MatcherConfig }) =>
    choice && frame?.fields.find((field) => getFieldMatcher(choice.matcher)(field, frame, data.series));
  const [xs, ys, colours] = [find(mapped?.x), find(mapped?.y), find(mapped?.color)];
  if (!xs || !ys || !colours) {
    return <Message text="Err" />;
  }
  const size = ys.config.custom.pointSize.fixed;
  const [x, y] = [scale(xs.values, 0, width - size), scale(ys.values, height - size, 0)];
  const points = colours.values.map((value, i) => {
    const shown = colours.display!(value);
    const box = { x: x(xs.values[i]), y: y(ys.values[i]), width: size, height: size };
    return <rect key={i} data-mark={formattedValueToString(shown)} fill={shown.color} {...box} />;
  });
  return <Sketch {...{ width, height }}>{points}</Sketch>;
}

export const xyChart = () =>
  new PanelPlugin<Options, FieldConfig>(Points)
    .useFieldConfig({
      useCustomConfig: (builder) => addOptions(builder, 'show', 'pointShape', 'pointSize.fixed', 'fillOpacity'),
    })
    // Grafana reads a panel from before 11.1, or with no version, in an older form, in which these series match nothing.
    .setMigrationHandler(({ options, pluginVersion }) =>
      parseFloat(pluginVersion ?? '0') < 11.1 ? { ...options, series: [] } : options
    );
