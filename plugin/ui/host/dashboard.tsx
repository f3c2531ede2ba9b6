import type { FieldConfigSource, TimeRange } from '@grafana/data';
import * as scenes from '@grafana/scenes';
import type { Dashboard, Panel, VariableModel } from '@grafana/schema';

/** toScene builds the scene of a dashboard's JSON. The address can set from, to and var-name, as in Grafana. */
export function toScene(dashboard: Dashboard, address: URLSearchParams): scenes.EmbeddedScene {
  const range = (end: keyof TimeRange['raw']) => address.get(end) ?? dashboard.time?.[end];
  return new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange({ from: range('from'), to: range('to') }),
    $variables: new scenes.SceneVariableSet({
      variables: dashboard.templating?.list?.map((model) => toVariable(model, address)) ?? [],
    }),
    controls: [new scenes.VariableValueSelectors({})],
    body: new scenes.SceneCSSGridLayout({
      templateColumns: 'repeat(24, 1fr)',
      autoRows: '30px',
      children: (dashboard.panels as Panel[]).map(
        (panel) =>
          new scenes.SceneCSSGridItem({
            gridColumn: `span ${panel.gridPos?.w}`,
            gridRow: `span ${panel.gridPos?.h}`,
            body: toPanel(panel),
          })
      ),
    }),
  });
}

function toVariable(model: VariableModel, address: URLSearchParams): scenes.SceneVariable {
  const { name, label, query, datasource, multi, includeAll, allValue, current } = model;
  if (model.type === 'datasource') {
    return new scenes.DataSourceVariable({ name, label, pluginId: String(query) });
  }
  const chosen = address.getAll(`var-${name}`);
  const value = chosen.length > 0 ? (multi ? chosen : chosen[0]) : current?.value;
  return new scenes.QueryVariable({
    ...{ name, label, datasource, includeAll, allValue, isMulti: multi, value: value ?? '' },
    query: query as scenes.QueryVariable['state']['query'],
  });
}

function toPanel(panel: Panel): scenes.VizPanel {
  return new scenes.VizPanel({
    pluginId: panel.type,
    title: panel.title,
    description: panel.description,
    fieldConfig: panel.fieldConfig as FieldConfigSource,
    $data: new scenes.SceneQueryRunner({
      datasource: panel.datasource ?? undefined,
      queries: panel.targets as unknown as scenes.SceneDataQuery[],
      minInterval: panel.interval,
      maxDataPointsFromWidth: true,
    }),
  });
}
