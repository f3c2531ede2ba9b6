import { Combobox, IconButton, InlineField, InlineFieldRow, Stack } from '@grafana/ui';
import React from 'react';

import type { DataSource } from './datasource';
import { filterFields, keepFilters, kindOf, type Query } from './query';
import { labelWidth, ValuePicker } from './ValuePicker';

interface Props {
  id: string;
  datasource: DataSource;
  query: Query;
  change: (edit: Partial<Query>) => void;
}

/** Filters shows a row for each filter in use, and a list of the fields that are left. */
export function Filters({ id, datasource, query, change }: Props) {
  const filter = query.filter ?? {};
  const unused = filterFields(kindOf(query)).filter((field) => !(field in filter));
  const set = (field: string, values: string[]) => change({ filter: { ...filter, [field]: values } });

  return (
    <>
      {Object.entries(filter).map(([field, values]) => (
        <Stack key={field} alignItems="baseline" gap={0.5}>
          <ValuePicker
            id={`${id}-filter-${field}`}
            label={field}
            field={field}
            placeholder="Any"
            value={values}
            onChange={(chosen) => set(field, chosen)}
            datasource={datasource}
            query={query}
          />
          <IconButton
            name="times"
            aria-label={`Remove the filter on ${field}`}
            onClick={() => change({ filter: keepFilters(query, (other) => other !== field) })}
          />
        </Stack>
      ))}
      {unused.length > 0 && (
        <InlineFieldRow>
          <InlineField label="Add a filter" labelWidth={labelWidth} htmlFor={`${id}-add-filter`}>
            <Combobox
              key={unused.length}
              id={`${id}-add-filter`}
              width={30}
              placeholder="Field"
              options={unused.map((value) => ({ value }))}
              value={null}
              onChange={({ value }) => set(value, [])}
            />
          </InlineField>
        </InlineFieldRow>
      )}
    </>
  );
}
