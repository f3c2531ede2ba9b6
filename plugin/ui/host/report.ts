// What the page shows, as data for the test to judge.
import { type DataFrame, type Field, fieldMatchers, type FieldConfigSource, LoadingState } from '@grafana/data';
import { type EmbeddedScene, type SceneDataLayerSet, sceneGraph, VizPanel } from '@grafana/scenes';
import { type Dashboard, type Panel, SortOrder, TooltipDisplayMode } from '@grafana/schema';
import { getFieldDisplayItems } from '@grafana/ui';

/** report describes a dashboard, or returns nothing while it is loading. */
export function report(scene: EmbeddedScene, dashboard: Dashboard) {
  const layers = (scene.state.$data as SceneDataLayerSet).state.layers.filter((layer) => layer.state.isEnabled);
  const panels = (dashboard.panels as Panel[]).map((model) => ({
    model,
    panel: sceneGraph.findByKeyAndType(scene, `panel-${model.id}`, VizPanel),
  }));
  const loads = [...layers, ...panels.map(({ panel }) => sceneGraph.getData(panel))].map(({ state }) => state.data);
  if (
    document.fonts.status !== 'loaded' ||
    loads.some((data) => data?.state !== LoadingState.Done && data?.state !== LoadingState.Error)
  ) {
    return undefined;
  }
  const { variables } = sceneGraph.getVariables(scene).state;
  return {
    errors: [
      ...loads.flatMap((data) => data?.errors?.map((error) => error.message) ?? []),
      ...variables.flatMap(({ state }) => (state.error ? [`$${state.name}: ${state.error}`] : [])),
    ],
    controls: [...document.querySelectorAll<HTMLElement>('[data-control]')].map((control) => control.dataset.control),
    annotations: Object.fromEntries(layers.map(({ state }) => [state.name, state.data?.series[0]?.length ?? 0])),
    panels: panels.map(({ model, panel }) => describe(model, panel)),
  };
}

function describe(model: Panel, panel: VizPanel) {
  const frames = panel.applyFieldConfig(sceneGraph.getData(panel).state.data).series;
  const box = document.querySelector<HTMLElement>(`[data-viz-panel-key="${panel.state.key}"]`)!;
  const content = box.querySelector<HTMLElement>('[data-testid="data-testid panel content"]')!;
  const all = (selector: string) => [...content.querySelectorAll<HTMLElement>(selector)];
  const written = model.fieldConfig as FieldConfigSource | undefined;
  const kept = optionsOf(panel.state.fieldConfig);
  return {
    title: model.title,
    type: model.type,
    noValue: written?.defaults.noValue,
    rows: Math.max(0, ...frames.map((frame) => frame.length)),
    text: content.innerText.trim(),
    notices: frames.flatMap((frame) => frame.meta?.notices?.map((notice) => notice.text) ?? []),
    droppedOptions: optionsOf(written).filter((path) => !kept.includes(path)),
    idleOverrides: (written?.overrides ?? [])
      .filter(({ matcher }) => matcher.id === 'byName' && !matchesAny(matcher, frames))
      .map(({ matcher }) => matcher.options),
    links: [...new Set(frames.flatMap(linksOf))],
    tooltipsAtGaps: model.type === 'timeseries' ? frames.flatMap(tooltipsAtGaps) : [],
    ink: all('canvas').reduce((sum, canvas) => sum + colouredPixels(canvas as HTMLCanvasElement), 0),
    marks: Object.fromEntries(all('[data-mark]').map((mark) => [mark.dataset.mark, mark.getAttribute('fill')])),
    pager: all('nav, ol').length > 0,
    cells: all('[role="gridcell"]').map((cell) => cell.innerText.trim()),
    clipped: all('[role="columnheader"], [role="gridcell"]')
      .filter(cutsText)
      .map((cell) => ({ column: columnOf(cell), text: cell.innerText.trim() })),
    scrollsSideways: all('[role="grid"]').some((grid) => grid.scrollWidth > grid.clientWidth + 1),
  };
}

/** cutsText measures the text itself, as a heading that is set to the right overflows to the left, where nothing scrolls. */
function cutsText(cell: HTMLElement): boolean {
  const { left, right } = cell.getBoundingClientRect();
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    range.selectNode(texts.currentNode);
    const text = range.getBoundingClientRect();
    if (text.width > 0 && (text.left < left || text.right > right)) {
      return true;
    }
  }
  return false;
}

function columnOf(cell: HTMLElement): string {
  const header = `[role="columnheader"][aria-colindex="${cell.ariaColIndex}"]`;
  return cell.closest('[role="grid"]')!.querySelector<HTMLElement>(header)!.innerText.trim();
}

function optionsOf(config?: FieldConfigSource): string[] {
  const { custom = {}, ...standard } = config?.defaults ?? {};
  return [
    ...Object.keys(standard),
    ...Object.keys(custom).map((key) => `custom.${key}`),
    ...(config?.overrides ?? []).flatMap(({ properties }) => properties.map(({ id }) => `override ${id}`)),
  ];
}

function matchesAny(matcher: { id: string; options?: unknown }, frames: DataFrame[]): boolean {
  const matches = fieldMatchers.get(matcher.id).get(matcher.options);
  return frames.some((frame) => frame.fields.some((field) => matches(field, frame, frames)));
}

/** linksOf fills in the links of each field's first and last value that can be clicked. */
function linksOf(frame: DataFrame): string[] {
  const shown = (field: Field) => !field.config.custom?.hideFrom?.viz;
  return frame.fields.filter(shown).flatMap((field) => {
    const rows = [...field.values.keys()].filter((row) => field.display!(field.values[row]).text !== '');
    const ends = [...rows.slice(0, 1), ...rows.slice(-1)];
    return ends.flatMap((valueRowIndex) => field.getLinks!({ valueRowIndex }).map((link) => link.href));
  });
}

/** tooltipsAtGaps gives what a chart's tooltip says of each series where it has no value. */
function tooltipsAtGaps({ fields }: DataFrame): string[] {
  const gaps = fields.map((field) => ({ ...field, values: [null] }));
  const rows = gaps.map(() => 0);
  return getFieldDisplayItems(gaps, gaps[0]!, rows, null, TooltipDisplayMode.Multi, SortOrder.None).map(
    (item) => item.value
  );
}

/** colouredPixels leaves out axes, grids and text, which are grey. */
function colouredPixels(canvas: HTMLCanvasElement): number {
  if (canvas.width === 0 || canvas.height === 0) {
    return 0;
  }
  const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let i = 0; i < data.length; i += 4) {
    const [red, green, blue] = [data[i]!, data[i + 1]!, data[i + 2]!];
    count += Number(data[i + 3]! > 100 && Math.max(red, green, blue) - Math.min(red, green, blue) > 40);
  }
  return count;
}
