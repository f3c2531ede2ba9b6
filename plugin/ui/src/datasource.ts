import {
  CustomVariableSupport,
  type DataQueryRequest,
  type DataQueryResponse,
  type DataSourceInstanceSettings,
  type ScopedVars,
} from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import type { Observable } from 'rxjs';

import { VariableEditor } from './QueryEditor';
import { keepFilters, kindOf, type Options, type Query, runFields } from './query';
import { withVariables } from './variables';

export interface Suggestion {
  text: string;
  value: string;
}

export class DataSource extends DataSourceWithBackend<Query, Options> {
  constructor(settings: DataSourceInstanceSettings<Options>) {
    super(settings);
    this.variables = new VariableSupport(this);
    this.annotations = { getDefaultQuery: () => ({ queryType: 'findings', format: 'annotations' }) };
  }

  getDefaultQuery(): Partial<Query> {
    return { queryType: 'series' };
  }

  getQueryDisplayText(query: Query): string {
    return query.queryType === 'sql' ? (query.sql ?? '') : [kindOf(query).label, ...(query.stats ?? [])].join(' ');
  }

  filterQuery(query: Query): boolean {
    return !query.hide && (query.queryType !== 'sql' || Boolean(query.sql?.trim()));
  }

  applyTemplateVariables(query: Query, scopedVars: ScopedVars): Query {
    return withVariables(query, scopedVars);
  }

  /** suggest lists the values of a field among the runs that the query's other filters select. */
  suggest(field: string, query: Query): Promise<Suggestion[]> {
    const filter = keepFilters(query, (other) => other !== field && runFields.includes(other));
    const { refId, variables } = query;
    const values = withVariables({ refId, variables, queryType: 'values', field, filter, limit: 5000 });
    return this.postResource<Suggestion[]>('suggestions', values, { showErrorAlert: false });
  }
}

class VariableSupport extends CustomVariableSupport<DataSource, Query, Query, Options> {
  editor = VariableEditor;

  constructor(private readonly source: DataSource) {
    super();
  }

  query(request: DataQueryRequest<Query>): Observable<DataQueryResponse> {
    const targets = request.targets.map((target) => ({ queryType: 'values', ...target, refId: target.refId ?? 'A' }));
    return this.source.query({ ...request, targets });
  }
}
