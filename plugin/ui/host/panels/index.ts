// Grafana publishes no panel as a package. Each file here puts one together from what it does publish.
import type { PanelPlugin } from '@grafana/data';
import { setPluginImportUtils } from '@grafana/runtime';

import { barChart } from './barchart';
import { flameGraph } from './flamegraph';
import { stat } from './stat';
import { stateTimeline } from './statetimeline';
import { table } from './table';
import { timeSeries } from './timeseries';
import { xyChart } from './xychart';

const makers = {
  barchart: barChart,
  flamegraph: flameGraph,
  stat,
  'state-timeline': stateTimeline,
  table,
  timeseries: timeSeries,
  xychart: xyChart,
};

export function supplyPanels(): void {
  const panel = (id: string) => {
    const plugin = makers[id as keyof typeof makers]() as PanelPlugin;
    // A version that no dashboard names, so that every migration runs.
    plugin.meta = { id, name: id, info: { version: '99.0.0' } } as PanelPlugin['meta'];
    return plugin;
  };
  setPluginImportUtils({ importPanelPlugin: async (id) => panel(id), getPanelPluginFromCache: panel });
}
