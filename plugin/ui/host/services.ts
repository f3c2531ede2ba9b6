// What a Grafana server's own pages would supply to a plugin. HTTP calls go to the test, which passes them to the backend.
import * as data from '@grafana/data';
import * as runtime from '@grafana/runtime';
import { initializeLoggersRegistry } from '@grafana/runtime/unstable';
import { sceneGraph, type SceneObject } from '@grafana/scenes';
import * as ui from '@grafana/ui';
import React from 'react';
import { defer, from, lastValueFrom, map, of, toArray } from 'rxjs';

import { ClickHouse } from './clickhouse';

declare const System: {
  addImportMap(map: { imports: Record<string, string> }): void;
  set(url: string, module: unknown): void;
  import(url: string): Promise<{
    plugin?: data.DataSourcePlugin<data.DataSourceApi>;
    default?: { plugin: data.DataSourcePlugin<data.DataSourceApi> };
  }>;
};

export interface Loaded {
  plugin: data.DataSourcePlugin<data.DataSourceApi>;
  source: data.DataSourceApi;
  settings: data.DataSourceInstanceSettings;
}

/** loadPlugin loads the shipped module.js through SystemJS, as Grafana does. */
export async function loadPlugin(): Promise<Loaded> {
  initializeLoggersRegistry();
  supplyBackend();
  for (const [name, library] of Object.entries({
    react: React,
    '@grafana/data': data,
    '@grafana/runtime': runtime,
    '@grafana/ui': ui,
  })) {
    System.addImportMap({ imports: { [name]: `package:${name}` } });
    System.set(`package:${name}`, { ...library });
  }
  const meta = await (await fetch('/plugin/plugin.json')).json();
  const module = await System.import('/plugin/module.js');
  const plugin = module.plugin ?? module.default!.plugin;
  const settings = {
    id: 1,
    uid: 'telemd',
    name: 'telemd',
    type: meta.id,
    meta,
    jsonData: {},
    access: 'proxy',
    readOnly: false,
  } as const;
  const source = new plugin.DataSourceClass(settings);
  const official = ClickHouse.settings(settings);
  supplySources([
    { source, settings },
    { source: new ClickHouse(official), settings: official },
  ]);
  return { plugin, source, settings };
}

function supplySources(sources: Array<Omit<Loaded, 'plugin'>>): void {
  const find = (ref?: data.DataSourceRef | string | null) => {
    const uid = runtime.getTemplateSrv().replace(typeof ref === 'string' ? ref : ref?.uid);
    return sources.find(({ settings }) => settings.uid === uid);
  };
  runtime.setDataSourceSrv({
    get: async (ref) => find(ref)?.source ?? Promise.reject(new Error(`no data source ${JSON.stringify(ref)}`)),
    getList: (filter) => sources.map(({ settings }) => settings).filter(({ type }) => type === filter?.pluginId),
    getInstanceSettings: (ref) => find(ref)?.settings,
  } as runtime.DataSourceSrv);
}

function supplyBackend(): void {
  const call = async (request: runtime.BackendSrvRequest) => {
    const response = await fetch(request.url, { method: request.method, body: JSON.stringify(request.data) });
    const answer = { status: response.status, data: await response.json(), config: request };
    return response.ok ? answer : Promise.reject(answer);
  };
  runtime.setBackendSrv({
    fetch: (request: runtime.BackendSrvRequest) => defer(() => call(request)),
  } as unknown as runtime.BackendSrv);
  runtime.setAppEvents(new data.EventBusSrv());
  // There is no Grafana Live here, so a stream stays at its first frame.
  runtime.setGrafanaLiveSrv({
    getDataStream: ({ frame }: runtime.LiveDataStreamOptions) =>
      of({ data: [data.dataFrameFromJSON(frame!)], state: data.LoadingState.Done }),
  } as unknown as runtime.GrafanaLiveSrv);
  runtime.setRunRequest((source, request, queryFunction) =>
    from(queryFunction ? queryFunction(request) : source.query(request)).pipe(
      // Each stream answers by itself.
      toArray(),
      map((answers) => {
        const errors = answers.flatMap(({ errors, error }) => errors ?? error ?? []);
        return {
          state: errors.length > 0 ? data.LoadingState.Error : data.LoadingState.Done,
          timeRange: request.range,
          series: answers.flatMap((answer) => answer.data.map(data.toDataFrame)),
          request,
          errors,
          error: errors[0],
        };
      })
    )
  );
}

/** supplyVariables expands variables with the library that Grafana's dashboards use. */
export function supplyVariables(scene: SceneObject): void {
  runtime.setTemplateSrv({
    replace: (text = '', scoped?: data.ScopedVars, format?: string) =>
      sceneGraph.interpolate(scene, text, scoped, format),
    getVariables: () => sceneGraph.getVariables(scene).state.variables.map((variable) => variable.state),
  } as unknown as runtime.TemplateSrv);
}

/** previewVariable lists a variable query's options, as Grafana's variable editor previews them. */
export async function previewVariable(source: data.DataSourceApi, query: data.DataQuery): Promise<string[]> {
  const support = source.variables as data.CustomVariableSupport<data.DataSourceApi>;
  const request = { targets: [query], range: data.getDefaultTimeRange(), scopedVars: {} } as data.DataQueryRequest;
  const response = await lastValueFrom(support.query(request));
  return response.data[0].fields[0].values;
}
