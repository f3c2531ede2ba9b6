import type { ScopedVars } from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';

import type { Query } from './query';

const reference = /\$(?:([A-Za-z_]\w*)|\{(\w+)(?::\w+)?\})/g;

// The backend expands these itself, so that they work in alerts too.
const macro = /^__(time|in$|interval_ms$)/;

/**
 * withVariables attaches the values of the variables that a query names.
 * Values that it already carries remain where there is no dashboard, as in Explore.
 */
export function withVariables(query: Query, scopedVars?: ScopedVars): Query {
  const variables = { ...query.variables };
  const texts = [
    ...Object.values(query.filter ?? {}).flat(),
    ...(query.stats ?? []),
    query.field ?? '',
    query.sql ?? '',
  ];
  for (const [, bare, braced] of texts.join(' ').matchAll(reference)) {
    const name = bare ?? braced;
    const values = name && !macro.test(name) && valuesOf(name, scopedVars);
    if (values) {
      variables[name] = values;
    }
  }
  return { ...query, variables };
}

// Every text format is ambiguous for some value, so this takes the list before it is formatted.
function valuesOf(name: string, scopedVars?: ScopedVars): string[] | undefined {
  let selected: string[] | undefined;
  const written = `\${${name}}`;
  const replaced = getTemplateSrv().replace(written, scopedVars, (value: unknown) => {
    selected = [value].flat().map(String);
    return '';
  });
  // Grafana formats neither a custom All value nor an unknown variable.
  return selected ?? (replaced === written ? undefined : [replaced]);
}

/** variableNames lists the dashboard's variables, as they are written in a query. */
export function variableNames(): string[] {
  return getTemplateSrv()
    .getVariables()
    .filter((variable) => variable.type !== 'datasource')
    .map((variable) => `$${variable.name}`);
}
