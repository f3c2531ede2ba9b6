import type { DataQuery, DataSourceJsonData } from '@grafana/schema';

import catalogue from '../../../internal/grafana/panelquery/kinds.json';

export const switches = {
  anyTime: { label: 'Any time', tooltip: 'Ignore the time range' },
  band: { label: 'Noise band', tooltip: 'Add the level, and the band that holds 19 unchanged builds in 20' },
  ofBudget: {
    label: '% of budget',
    tooltip: "Give times as a share of each run's frame budget, so that devices compare",
  },
  stream: { label: 'Stream', tooltip: 'Push the new frames of live runs between refreshes' },
  wholeRun: { label: 'Whole run', tooltip: 'One row for a run, in place of one for each zone' },
} as const;

export type Switch = keyof typeof switches;

/** Query mirrors panelquery.Query, which documents each field. */
export interface Query extends DataQuery, Partial<Record<Switch, boolean>> {
  filter?: Record<string, string[]>;
  stats?: string[];
  reduce?: string;
  metrics?: string[];
  format?: string;
  limit?: number;
  field?: string;
  sql?: string;
  variables?: Record<string, string[]>;
}

export interface Options extends DataSourceJsonData {
  publicUrl?: string;
}

export interface Secrets {
  token?: string;
  tlsCACert?: string;
}

/** Kind mirrors panelquery.Kind. */
export interface Kind {
  id: string;
  label: string;
  description: string;
  selectsRuns?: boolean;
  takesTraits?: boolean;
  filters?: string[];
  stats?: string[];
  reduce?: string[];
  metrics?: string[];
  formats?: string[];
  switches?: Switch[];
  limit?: number;
}

export const kinds = catalogue.kinds as [Kind, ...Kind[]];
export const runFields: string[] = [...catalogue.runFields, ...catalogue.traitFields];

export function kindOf(query: Query): Kind {
  return kinds.find((kind) => kind.id === query.queryType) ?? kinds[0];
}

export function filterFields(kind: Kind): string[] {
  return [
    ...(kind.selectsRuns ? runFields : []),
    ...(kind.filters ?? []),
    ...(kind.takesTraits ? catalogue.traitFields : []),
  ];
}

export function keepFilters(query: Query, keep: (field: string) => boolean): Record<string, string[]> {
  return Object.fromEntries(Object.entries(query.filter ?? {}).filter(([field]) => keep(field)));
}

/** withKind keeps the filters that still apply, and drops the options that the backend would refuse. */
export function withKind(query: Query, kind: Kind): Query {
  const { refId, datasource, hide, key, sql, format } = query;
  return {
    refId,
    datasource,
    hide,
    key,
    sql,
    queryType: kind.id,
    filter: keepFilters(query, (field) => filterFields(kind).includes(field.split('.')[0] ?? field)),
    format: format && kind.formats?.includes(format) ? format : undefined,
  };
}
