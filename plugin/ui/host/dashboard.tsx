import type { AnnotationQuery, DataTransformerConfig, FieldConfigSource, TimeRange } from '@grafana/data';
import * as scenes from '@grafana/scenes';
import type { Dashboard, Panel, VariableModel } from '@grafana/schema';
import { Button, Stack } from '@grafana/ui';
import React from 'react';

/** toScene builds the scene of a dashboard's JSON. The address can set from, to and var-name, as in Grafana. */
export function toScene(dashboard: Dashboard, address: URLSearchParams): scenes.EmbeddedScene {
  const range = (end: keyof TimeRange['raw']) => address.get(end) ?? dashboard.time?.[end];
  const links = (dashboard.links ?? []).filter(inView);
  const layers = dashboard.annotations?.list?.map(toLayer) ?? [];
  return new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange({ from: range('from'), to: range('to') }),
    $variables: new scenes.SceneVariableSet({
      variables: dashboard.templating?.list?.map((model) => toVariable(model, address)) ?? [],
    }),
    $data: new scenes.SceneDataLayerSet({ layers }),
    controls: [
      new scenes.VariableValueSelectors({}),
      new scenes.SceneReactObject({ reactNode: layers.filter(({ state }) => !state.isHidden).map(toSwitch) }),
      ...links.map(
        ({ title }) =>
          new scenes.SceneReactObject({
            reactNode: (
              <Button variant="secondary" data-control={title}>
                {title}
              </Button>
            ),
          })
      ),
      new scenes.SceneTimePicker({}),
    ],
    body: new scenes.SceneCSSGridLayout({
      templateColumns: 'repeat(24, minmax(0, 1fr))',
      autoRows: '30px',
      children: (dashboard.panels as Panel[]).map((panel) => {
        const { x, y, w, h } = panel.gridPos!;
        const place = { gridColumn: `${x + 1} / span ${w}`, gridRow: `${y + 1} / span ${h}` };
        return new scenes.SceneCSSGridItem({ ...place, body: toPanel(panel) });
      }),
    }),
  });
}

// Grafana folds a control that has any placement away, behind a button.
const inView = ({ placement }: { placement?: string }) => placement === undefined;

function toLayer(annotation: NonNullable<NonNullable<Dashboard['annotations']>['list']>[number]) {
  return new scenes.dataLayers.AnnotationsDataLayer({
    name: annotation.name,
    query: annotation as AnnotationQuery,
    isEnabled: annotation.enable,
    isHidden: annotation.hide || !inView(annotation),
  });
}

function toSwitch(layer: scenes.dataLayers.AnnotationsDataLayer) {
  return (
    <Stack key={layer.state.key} gap={0} data-control={layer.state.name}>
      <scenes.ControlsLabel label={layer.state.name} />
      <layer.Component model={layer} />
    </Stack>
  );
}

function toVariable(model: VariableModel, address: URLSearchParams): scenes.SceneVariable {
  const { name, label, query, datasource, multi, includeAll, allValue, current, refresh } = model;
  if (model.type === 'datasource') {
    return new scenes.DataSourceVariable({ name, label, pluginId: String(query) });
  }
  const chosen = address.getAll(`var-${name}`);
  const value = chosen.length > 0 ? (multi ? chosen : chosen[0]) : current?.value;
  return new scenes.QueryVariable({
    ...{ name, label, datasource, includeAll, allValue, refresh, isMulti: multi, value: value ?? '' },
    query: query as scenes.QueryVariable['state']['query'],
  });
}

function toPanel(panel: Panel): scenes.VizPanel {
  const queries = new scenes.SceneQueryRunner({
    datasource: panel.datasource ?? undefined,
    queries: panel.targets as unknown as scenes.SceneDataQuery[],
    minInterval: panel.interval,
    maxDataPointsFromWidth: true,
  });
  const transformations = (panel.transformations ?? []) as DataTransformerConfig[];
  return new scenes.VizPanel({
    key: `panel-${panel.id}`,
    pluginId: panel.type,
    pluginVersion: panel.pluginVersion,
    title: panel.title,
    description: panel.description,
    options: panel.options ?? {},
    // Grafana's libraries change this in place.
    fieldConfig: structuredClone(panel.fieldConfig as FieldConfigSource) ?? { defaults: {}, overrides: [] },
    $timeRange: panel.timeFrom ? new scenes.SceneTimeRange({ from: `now-${panel.timeFrom}`, to: 'now' }) : undefined,
    $data: new scenes.SceneDataTransformer({ $data: queries, transformations }),
  });
}
