// Stand-ins for Grafana's built-in panels, which are not published as packages. They draw with @grafana/ui.
import {
  FieldConfigProperty,
  identityOverrideProcessor,
  PanelPlugin,
  type PanelProps,
  standardEditorsRegistry,
  standardFieldConfigEditorRegistry,
} from '@grafana/data';
import { setPluginImportUtils } from '@grafana/runtime';
import { LegendDisplayMode, Table, TimeSeries } from '@grafana/ui';
import React from 'react';

const customOptions = [
  ...[
    'drawStyle',
    'lineWidth',
    'lineInterpolation',
    'fillOpacity',
    'showPoints',
    'pointSize',
    'stacking',
    'thresholdsStyle',
  ],
  ...['axisSoftMin', 'hideFrom', 'hideFrom.viz', 'width', 'minWidth', 'cellOptions'],
];

function Chart({ data, timeRange, width, height, fieldConfig }: PanelProps) {
  if (!data.series.some((frame) => frame.length > 0)) {
    return <p>{fieldConfig.defaults.noValue ?? 'No data'}</p>;
  }
  const legend = { showLegend: true, displayMode: LegendDisplayMode.List, placement: 'bottom' as const, calcs: [] };
  return (
    <TimeSeries
      frames={data.series}
      structureRev={data.structureRev}
      timeZone="utc"
      {...{ timeRange, width, height, legend }}
    />
  );
}

function Rows({ data, width, height }: PanelProps) {
  return data.series[0] ? <Table data={data.series[0]} width={width} height={height} /> : <p>No data</p>;
}

/** supplyPanels draws time series as such, and the data of every other type of panel as a table. */
export function supplyPanels(): void {
  const editor = () => null;
  const option = (id: string) => ({
    id,
    path: id,
    name: id,
    editor,
    override: editor,
    process: identityOverrideProcessor,
    shouldApply: () => true,
  });
  standardEditorsRegistry.setInit(() => []);
  standardFieldConfigEditorRegistry.setInit(() =>
    Object.values(FieldConfigProperty).map((id) => ({
      ...option(id),
      // As in Grafana, a panel's unit leaves its times and text alone.
      shouldApply: (field) => id !== FieldConfigProperty.Unit || field.type === 'number',
    }))
  );
  const panel = (id: string) => {
    const plugin = new PanelPlugin(id === 'timeseries' ? Chart : Rows).useFieldConfig({
      useCustomConfig: (builder) => customOptions.forEach((path) => builder.addCustomEditor(option(path))),
    });
    plugin.meta = { id, name: id, info: { version: '1.0.0' } } as PanelPlugin['meta'];
    return plugin;
  };
  setPluginImportUtils({ importPanelPlugin: async (id) => panel(id), getPanelPluginFromCache: panel });
}
