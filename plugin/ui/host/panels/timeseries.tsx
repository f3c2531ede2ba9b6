import { type AnnotationEvent, DataFrameView, FieldColorModeId, PanelPlugin, type PanelProps } from '@grafana/data';
import type { GraphFieldConfig, OptionsWithLegend } from '@grafana/schema';
import { commonOptionsBuilder, TimeSeries, type UPlotConfigBuilder, useTheme2 } from '@grafana/ui';
import React, { useLayoutEffect } from 'react';

import { option } from '../registries';
import { addOptions, hasRows, Message } from './shared';

function Chart(props: PanelProps<OptionsWithLegend>) {
  const { data, timeRange, timeZone, width, height, options, fieldConfig } = props;
  if (!hasRows(props)) {
    return <Message text={fieldConfig.defaults.noValue} />;
  }
  const marks = (data.annotations ?? []).flatMap((frame) => new DataFrameView<AnnotationEvent>(frame).toArray());
  return (
    <TimeSeries
      key={marks.length}
      frames={data.series}
      structureRev={data.structureRev}
      legend={options.legend}
      {...{ timeRange, timeZone, width, height }}
    >
      {(chart) => <Marks chart={chart} marks={marks} />}
    </TimeSeries>
  );
}

/** Marks sketches annotations as Grafana lays them out: a dashed line at each end, and a tint between. */
function Marks({ chart, marks }: { chart: UPlotConfigBuilder; marks: AnnotationEvent[] }) {
  const { getColorByName } = useTheme2().visualization;
  useLayoutEffect(() => {
    chart.addHook('draw', (plot) => {
      const { ctx, bbox } = plot;
      ctx.save();
      ctx.beginPath();
      ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
      ctx.clip();
      ctx.setLineDash([5, 5]);
      for (const { time, timeEnd, color } of marks) {
        const [from, to] = [plot.valToPos(time!, 'x', true), plot.valToPos(timeEnd ?? time!, 'x', true)];
        ctx.fillStyle = ctx.strokeStyle = getColorByName(color!);
        ctx.globalAlpha = 1;
        ctx.strokeRect(from, 0, to - from, ctx.canvas.height);
        ctx.globalAlpha = 0.1;
        ctx.fillRect(from, 0, to - from, ctx.canvas.height);
      }
      ctx.restore();
    });
  }, [chart]);
  return null;
}

export const timeSeries = () =>
  new PanelPlugin<OptionsWithLegend, GraphFieldConfig>(Chart).setDataSupport({ annotations: true }).useFieldConfig({
    standardOptions: { color: { defaultValue: { mode: FieldColorModeId.PaletteClassic } } },
    useCustomConfig: (builder) => {
      addOptions(builder, 'drawStyle', 'lineWidth', 'lineInterpolation', 'fillOpacity', 'fillBelowTo', 'spanNulls');
      addOptions(builder, 'showPoints', 'thresholdsStyle');
      builder.addCustomEditor(option('pointSize', { defaultValue: 5 }));
      commonOptionsBuilder.addStackingConfig(builder);
      commonOptionsBuilder.addAxisConfig(builder, {});
      commonOptionsBuilder.addHideFrom(builder);
    },
  });
