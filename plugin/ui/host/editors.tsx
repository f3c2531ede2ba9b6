import type { CustomVariableSupport, DataQuery, DataSourceApi, DataSourceSettings } from '@grafana/data';
import { EmbeddedScene, SceneFlexItem, SceneFlexLayout, SceneQueryRunner, VizPanel } from '@grafana/scenes';
import { Button } from '@grafana/ui';
import React, { useRef, useState } from 'react';

import { type Loaded, previewVariable } from './services';

/** ConfigPage saves the settings, and shows the health check's message. */
export function ConfigPage({ plugin, source, settings }: Loaded) {
  const [options, setOptions] = useState({
    ...settings,
    url: '',
    secureJsonFields: {},
  } as unknown as DataSourceSettings);
  const [health, setHealth] = useState('');
  const Editor = plugin.components.ConfigEditor!;
  const save = async () => {
    await fetch('/api/datasources/uid/telemd', { method: 'PUT', body: JSON.stringify(options) });
    const result = await source.testDatasource().catch((failure) => failure);
    setHealth(`${result.status}: ${result.message}`);
  };
  return (
    <>
      <Editor options={options} onOptionsChange={setOptions} />
      <Button id="save" onClick={save}>
        Save & test
      </Button>
      <p id="health">{health}</p>
    </>
  );
}

/** editedPanel replaces a dashboard's panels with one new chart. */
export function editedPanel(scene: EmbeddedScene, { source }: Loaded): SceneQueryRunner {
  const query = { refId: 'A', ...source.getDefaultQuery?.('panel-editor' as never) };
  const runner = new SceneQueryRunner({ datasource: source.getRef(), queries: [query], maxDataPoints: 1000 });
  const custom = { lineWidth: 1, thresholdsStyle: { mode: 'dashed' } };
  const fieldConfig = { defaults: { color: { mode: 'palette-classic' }, custom }, overrides: [] };
  const options = { legend: { showLegend: true, displayMode: 'list', placement: 'bottom', calcs: [] } };
  const body = new VizPanel({ pluginId: 'timeseries', title: 'New panel', $data: runner, fieldConfig, options });
  scene.setState({ body: new SceneFlexLayout({ children: [new SceneFlexItem({ height: 360, body })] }) });
  return runner;
}

export function QueryPage({ plugin, source, runner }: Loaded & { runner: SceneQueryRunner }) {
  const { queries, data } = runner.useState();
  const Editor = plugin.components.QueryEditor!;
  return (
    <div id="editor">
      <Editor
        datasource={source}
        query={queries[0]!}
        onChange={(query) => runner.setState({ queries: [query] })}
        onRunQuery={() => runner.runQueries()}
      />
      <p id="error">{data?.error?.message}</p>
    </div>
  );
}

export function VariablePage({ source }: Loaded) {
  const [query, setQuery] = useState('' as unknown as DataQuery);
  const [options, setOptions] = useState<string[]>([]);
  const latest = useRef(query);
  const Editor = (source.variables as CustomVariableSupport<DataSourceApi>).editor;
  return (
    <>
      <Editor
        datasource={source}
        query={query}
        onChange={(edited) => setQuery((latest.current = edited))}
        onRunQuery={() => previewVariable(source, latest.current).then(setOptions)}
      />
      <p id="options">{options.join(', ')}</p>
    </>
  );
}
