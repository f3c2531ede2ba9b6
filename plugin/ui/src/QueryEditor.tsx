import type { QueryEditorProps } from '@grafana/data';
import {
  Combobox,
  InlineField,
  InlineFieldRow,
  InlineSwitch,
  Input,
  MultiCombobox,
  RadioButtonGroup,
} from '@grafana/ui';
import React, { useId } from 'react';

import type { DataSource } from './datasource';
import { Filters } from './Filters';
import { kindOf, kinds, type Options, type Query, runFields, switches, withKind } from './query';
import { SqlEditor } from './SqlEditor';
import { labelWidth, ValuePicker } from './ValuePicker';

type Props = QueryEditorProps<DataSource, Query, Options>;

const listable = [...runFields, 'zone', 'stat', 'metric', 'system', 'pool', 'deck', 'rule', 'severity', 'trait'];
const cuts = ['gpu', 'cpu', 'driver', 'os', 'device', 'machine', 'build', 'scenario', 'config'];
const kindOptions = kinds.map(({ id, label, description }) => ({ value: id, label, description }));
const toOptions = (values: string[]) => values.map((value) => ({ value, label: value }));

export function QueryEditor({ datasource, query, onChange, onRunQuery }: Props) {
  const id = useId();
  const kind = kindOf(query);
  const overBuilds = kind.id === 'trend' || kind.id === 'changes';
  const run = (next: Query) => {
    onChange(next);
    onRunQuery();
  };
  const change = (edit: Partial<Query>) => run({ ...query, ...edit });

  return (
    <>
      <InlineFieldRow>
        <InlineField label="Query" labelWidth={labelWidth} tooltip={kind.description} htmlFor={`${id}-kind`}>
          <Combobox
            id={`${id}-kind`}
            width={30}
            options={kindOptions}
            value={kind.id}
            onChange={({ value }) => run(withKind(query, kindOf({ ...query, queryType: value })))}
          />
        </InlineField>
        {kind.id === 'values' && (
          <InlineField label="Field" htmlFor={`${id}-field`}>
            <Combobox
              id={`${id}-field`}
              width={20}
              options={toOptions(listable)}
              value={query.field ?? 'game'}
              onChange={({ value }) => change({ field: value })}
            />
          </InlineField>
        )}
        {kind.id === 'fleet' && (
          <InlineField label="Cut by" tooltip="Or type label.NAME, setting.NAME or a variable." htmlFor={`${id}-by`}>
            <Combobox
              id={`${id}-by`}
              width={20}
              createCustomValue
              options={toOptions(cuts)}
              value={query.field ?? 'gpu'}
              onChange={({ value }) => change({ field: value })}
            />
          </InlineField>
        )}
        {kind.reduce && (
          <InlineField label="Reduce" tooltip="How many frames become one figure. Max keeps every spike; means stack.">
            <RadioButtonGroup
              options={toOptions(kind.reduce)}
              value={query.reduce ?? kind.reduce[0]}
              onChange={(reduce) => change({ reduce })}
            />
          </InlineField>
        )}
        {kind.formats && (
          <InlineField label="Format" tooltip="Alert rules need numbers or series.">
            <RadioButtonGroup
              options={toOptions(kind.formats)}
              value={query.format ?? kind.formats[0]}
              onChange={(format) => change({ format })}
            />
          </InlineField>
        )}
        {kind.limit && (
          <InlineField label="Limit" tooltip="How many of the newest to read." htmlFor={`${id}-limit`}>
            <Input
              id={`${id}-limit`}
              key={`${kind.id} ${query.limit}`}
              type="number"
              min={1}
              width={10}
              placeholder={String(kind.limit)}
              defaultValue={query.limit}
              onBlur={(event) => change({ limit: Math.trunc(event.currentTarget.valueAsNumber) || undefined })}
            />
          </InlineField>
        )}
        {kind.switches?.map((name) => (
          <InlineField key={name} {...switches[name]} htmlFor={`${id}-${name}`}>
            <InlineSwitch
              id={`${id}-${name}`}
              value={query[name] ?? false}
              onChange={(event) => change({ [name]: event.currentTarget.checked })}
            />
          </InlineField>
        ))}
      </InlineFieldRow>
      {kind.stats && (
        <ValuePicker
          id={`${id}-stats`}
          label={overBuilds ? 'Metrics' : 'Stats'}
          tooltip="Names, in which * stands for any text, as in gpu/*."
          field={overBuilds ? 'metric' : 'stat'}
          placeholder={kind.stats.join(', ') || 'None'}
          value={query.stats ?? []}
          onChange={(stats) => change({ stats })}
          datasource={datasource}
          query={query}
        />
      )}
      {kind.metrics && (
        <InlineField label="Figures" labelWidth={labelWidth} htmlFor={`${id}-metrics`}>
          <MultiCombobox
            id={`${id}-metrics`}
            width="auto"
            minWidth={30}
            maxWidth={100}
            placeholder="All"
            options={toOptions(kind.metrics)}
            value={query.metrics ?? []}
            onChange={(chosen) => change({ metrics: chosen.map((option) => option.value) })}
          />
        </InlineField>
      )}
      {kind.id === 'sql' && <SqlEditor id={`${id}-sql`} sql={query.sql ?? ''} onRun={(sql) => change({ sql })} />}
      <Filters id={id} datasource={datasource} query={query} change={change} />
    </>
  );
}

/** VariableEditor starts from a list of values. Grafana gives a new variable an empty string as its query. */
export function VariableEditor(props: Props) {
  const query = props.query?.queryType ? props.query : { refId: 'A', queryType: 'values' };
  return <QueryEditor {...props} query={query} />;
}
