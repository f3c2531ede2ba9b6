import { cacheFieldDisplayNames, PanelPlugin, type PanelProps } from '@grafana/data';
import type { TableFieldOptions, TableOptions } from '@grafana/schema';
import { TableNG } from '@grafana/ui/unstable';
import React from 'react';

import { addOptions, Message } from './shared';

function Rows({ data, width, height, options, fieldConfig }: PanelProps<TableOptions>) {
  const { noValue } = fieldConfig.defaults;
  const [frame] = data.series;
  if (!frame?.fields.length) {
    return <Message text={noValue} />;
  }
  cacheFieldDisplayNames(data.series);
  return (
    <TableNG
      data={frame}
      structureRev={data.structureRev}
      cellHeight={options.cellHeight}
      {...{ width, height, noValue, fieldConfig }}
    />
  );
}

export const table = () =>
  new PanelPlugin<TableOptions, TableFieldOptions>(Rows).useFieldConfig({
    useCustomConfig: (builder) =>
      addOptions(builder, 'width', 'minWidth', 'align', 'cellOptions', 'inspect', 'wrapText', 'hideFrom.viz'),
  });
