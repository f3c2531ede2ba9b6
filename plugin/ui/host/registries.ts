// Grafana's libraries leave these lists empty, for the server's own pages to fill.
import * as data from '@grafana/data';

const editor = () => null;

type Option = data.FieldConfigPropertyItem;

/** option describes a field option that has no editor. */
export function option(id: string, differences: Partial<Option> = {}): Option {
  const process = data.identityOverrideProcessor;
  return { id, path: id, name: id, editor, override: editor, process, shouldApply: () => true, ...differences };
}

const forNumbers = (field: data.Field) => field.type === data.FieldType.number;

const redFrom80 = {
  mode: data.ThresholdsMode.Absolute,
  steps: [
    { value: -Infinity, color: 'green' },
    { value: 80, color: 'red' },
  ],
};

export function fillRegistries(): void {
  data.standardEditorsRegistry.setInit(() =>
    ['number', 'text', 'boolean', 'radio', 'select'].map((id) => ({ id, name: id, editor }))
  );
  data.standardFieldConfigEditorRegistry.setInit(() => [
    option('displayName', { process: data.displayNameOverrideProcessor, settings: { expandTemplateVars: true } }),
    ...['unit', 'noValue'].map((id) => option(id, { process: data.stringOverrideProcessor })),
    ...['min', 'max', 'decimals'].map((id) =>
      option(id, { process: data.numberOverrideProcessor, shouldApply: forNumbers })
    ),
    option('fieldMinMax', { process: data.booleanOverrideProcessor, shouldApply: forNumbers }),
    option('links', { process: data.dataLinksOverrideProcessor }),
    option('mappings', { process: data.valueMappingsOverrideProcessor }),
    option('thresholds', { process: data.thresholdsOverrideProcessor, defaultValue: redFrom80 }),
    option('color'),
  ]);
  // Some are listed again under an older name.
  const transformers = [...new Set<data.DataTransformerInfo>(Object.values(data.standardTransformers))];
  data.standardTransformersRegistry.setInit(() =>
    transformers.map((transformer) => ({
      ...{ id: transformer.id, name: transformer.name, editor, imageDark: '', imageLight: '' },
      transformation: async () => transformer,
    }))
  );
}
