import { FieldType, formattedValueToString, PanelPlugin, type PanelProps } from '@grafana/data';
import { ScaleDistribution, VizOrientation } from '@grafana/schema';
import type {
  FieldConfig,
  Options,
} from '@grafana/schema/dist/esm/raw/composable/barchart/panelcfg/x/BarChartPanelCfg_types.gen';
import { commonOptionsBuilder } from '@grafana/ui';
import React from 'react';

import { addOptions, hasRows, Message, scale, Sketch } from './shared';

function Bars(props: PanelProps<Options>) {
  const { data, width, height, options, fieldConfig } = props;
  if (!hasRows(props)) {
    return <Message text={fieldConfig.defaults.noValue} />;
  }
  const { fields, length } = data.series[0]!;
  const names = fields.find((field) => field.name === options.xField)!;
  // Every number column gets bars, whether or not it was meant to.
  const series = fields.filter((field) => field.type === FieldType.number);
  const logarithmic = series[0]!.config.custom.scaleDistribution?.type === ScaleDistribution.Symlog;
  const warp = (value: number) => (logarithmic ? Math.asinh(value) : value);
  const lying = options.orientation === VizOrientation.Horizontal;
  const [room, margin, across] = lying ? [width - 60, 140, height] : [height, 20, width];
  const size = scale([0, ...series.flatMap((field) => field.values.map(warp))], 0, room - margin);
  const pitch = across / length;
  const thickness = (0.9 * pitch) / series.length;
  const labelEvery = Math.ceil((options.xTickLabelSpacing || 1) / pitch);
  const groups = names.values.map((name, row) => (
    <g key={row}>
      {row % labelEvery === 0 && (
        <text {...(lying ? { y: (row + 0.45) * pitch } : { x: row * pitch, y: height - 8 })}>
          {formattedValueToString(names.display!(name))}
        </text>
      )}
      {series.map((field, i) => {
        const [at, long] = [row * pitch + i * thickness, size(warp(field.values[row]))];
        const box = lying
          ? { x: margin, y: at, width: long, height: thickness }
          : { x: at, y: height - margin - long, width: thickness, height: long };
        return <rect key={i} data-mark={field.name} fill={field.display!(field.values[row]).color} {...box} />;
      })}
    </g>
  ));
  return <Sketch {...{ width, height }}>{groups}</Sketch>;
}

export const barChart = () =>
  new PanelPlugin<Options, FieldConfig>(Bars).useFieldConfig({
    useCustomConfig: (builder) => {
      addOptions(builder, 'lineWidth', 'fillOpacity', 'gradientMode');
      commonOptionsBuilder.addAxisConfig(builder, {});
    },
  });
