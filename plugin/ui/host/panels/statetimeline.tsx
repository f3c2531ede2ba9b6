import { getFieldDisplayName, PanelPlugin, type PanelProps } from '@grafana/data';
import type {
  FieldConfig,
  Options,
} from '@grafana/schema/dist/esm/raw/composable/statetimeline/panelcfg/x/StateTimelinePanelCfg_types.gen';
import { Pagination } from '@grafana/ui';
import React from 'react';

import { addOptions, hasRows, Message, scale, Sketch } from './shared';

const [letterWidth, axisHeight, pagerHeight] = [7, 24, 40];

function Lanes(props: PanelProps<Options>) {
  const { data, timeRange, width, options, fieldConfig } = props;
  if (!hasRows(props)) {
    return <Message text={fieldConfig.defaults.noValue} />;
  }
  // With any page size, Grafana shows the pager, even for one page.
  const height = props.height - (options.perPage ? pagerHeight : 0);
  const [start, end] = [timeRange.from.valueOf(), timeRange.to.valueOf()];
  const names = data.series.map((frame) => getFieldDisplayName(frame.fields[1]!, frame, data.series));
  const x = scale([start, end], letterWidth * (3 + Math.max(...names.map((name) => name.length))), width);
  const pitch = (height - axisHeight) / data.series.length;
  const lanes = data.series.map((frame, lane) => {
    const [times, states] = [frame.fields[0]!.values, frame.fields[1]!];
    const boxes = states.values.map((state, i) => {
      const [from, to] = [x(Math.max(times[i], start)), x(Math.min(times[i + 1] ?? end, end))];
      const { color, text } = states.display!(state);
      return (
        state !== null &&
        to > from && (
          <svg key={i} x={from} width={to - from} height={pitch * options.rowHeight}>
            <rect data-mark={text} width="100%" height="100%" fill={color} opacity={0.7} />
            <text x={4} y="50%" dominantBaseline="middle">
              {text}
            </text>
          </svg>
        )
      );
    });
    return (
      <g key={lane} transform={`translate(0 ${lane * pitch})`}>
        <text y={pitch / 2}>{names[lane]}</text>
        {boxes}
      </g>
    );
  });
  return (
    <>
      <Sketch {...{ width, height }}>{lanes}</Sketch>
      {options.perPage && <Pagination currentPage={1} numberOfPages={1} onNavigate={() => {}} />}
    </>
  );
}

export const stateTimeline = () =>
  new PanelPlugin<Options, FieldConfig>(Lanes).useFieldConfig({
    useCustomConfig: (builder) => addOptions(builder, 'lineWidth', 'fillOpacity'),
  });
