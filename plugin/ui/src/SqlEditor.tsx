import { Stack, Text, TextArea } from '@grafana/ui';
import React, { useEffect, useState } from 'react';

const example = `SELECT $__timeGroup(time) AS at, zone, max(frame_ms) AS worst
FROM frames
WHERE $__timeFilter(time) AND $__in(run_id, $run)
GROUP BY at, zone`;

interface Props {
  id: string;
  sql: string;
  onRun: (sql: string) => void;
}

/** SqlEditor runs its text when it loses the focus, or on Ctrl+Enter. */
export function SqlEditor({ id, sql, onRun }: Props) {
  const [draft, setDraft] = useState(sql);
  useEffect(() => setDraft(sql), [sql]);

  return (
    <Stack direction="column" gap={0.5}>
      <TextArea
        id={id}
        aria-label="SQL"
        rows={Math.max(5, draft.split('\n').length)}
        spellCheck={false}
        style={{ fontFamily: 'monospace' }}
        placeholder={example}
        value={draft}
        onChange={(event) => setDraft(event.currentTarget.value)}
        onBlur={() => draft !== sql && onRun(draft)}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && onRun(draft)}
      />
      <Text variant="bodySmall" color="secondary">
        Ctrl+Enter runs it. Views: runs, frames, stats, events, summaries, findings. Macros: $__timeFilter(column),
        $__timeGroup(column), $__timeFrom, $__timeTo, $__interval_ms, $__in(column, $variable).
      </Text>
    </Stack>
  );
}
