import { type ComboboxOption, InlineField, MultiCombobox } from '@grafana/ui';
import React, { useEffect, useState } from 'react';

import type { DataSource } from './datasource';
import type { Query } from './query';
import { variableNames } from './variables';

export const labelWidth = 14;

interface Props {
  id: string;
  label: string;
  tooltip?: string;
  /** field is what to suggest values of. */
  field: string;
  placeholder: string;
  value: string[];
  onChange: (value: string[]) => void;
  datasource: DataSource;
  query: Query;
}

/** ValuePicker offers the stored values of a field and the dashboard's variables, and takes any other text. */
export function ValuePicker({ id, label, tooltip, field, placeholder, value, onChange, datasource, query }: Props) {
  const [stored, setStored] = useState<ComboboxOption[]>([]);
  const [error, setError] = useState<string>();
  const otherFilters = JSON.stringify({ ...query.filter, [field]: undefined });

  useEffect(() => {
    let wanted = true;
    datasource.suggest(field, query).then(
      (found) => {
        if (wanted) {
          setStored(found.map(({ text, value }) => ({ label: text, value })));
          setError(undefined);
        }
      },
      (failure: { data?: { message?: string } }) => {
        if (wanted) {
          setError(`No suggestions: ${failure.data?.message ?? 'the data source did not answer'}`);
        }
      }
    );
    return () => {
      wanted = false;
    };
  }, [datasource, field, otherFilters]);

  return (
    <InlineField
      label={label}
      labelWidth={labelWidth}
      tooltip={tooltip}
      htmlFor={id}
      invalid={Boolean(error)}
      error={error}
    >
      <MultiCombobox
        id={id}
        width="auto"
        minWidth={30}
        maxWidth={100}
        createCustomValue
        placeholder={placeholder}
        options={[...stored, ...variableNames().map((name) => ({ label: name, value: name }))]}
        value={value}
        onChange={(chosen) => onChange(chosen.map((option) => option.value))}
      />
    </InlineField>
  );
}
