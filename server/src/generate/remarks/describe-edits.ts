/** The edits that generated policies depend on, in words. */
import { posix } from 'node:path';
import type { Value } from '../../manifests/edits/edit';
import { printAsJson } from '../../manifests/edits/print';
import { toPosition, toVisibleSpan } from '../../manifests/source-file';
import { groupBy, unique } from '../../util/collections';
import { formatList } from '../../util/words';
import { JOB_LABEL } from '../drafts/selectors';
import type { GeneratedPolicies } from '../generate';

/** One clause for each edit, such as `set spec.networkPolicy in job.yaml (line 9)`. */
export function describeEdits({ edits, embedded }: GeneratedPolicies): string[] {
  const changes = edits.map((edit) => {
    const { file, start } = toVisibleSpan(edit.field.span);
    const label = edit !== embedded && 'value' in edit ? findLabelIn(edit.value) : undefined;
    const what = label === undefined ? `set ${edit.field.path}` : `add the label "${JOB_LABEL}: ${label}" to the pods`;
    return { what: `${what} in ${posix.basename(file.path)}`, line: String(toPosition(file, start).line + 1) };
  });
  return Array.from(
    groupBy(changes, ({ what }) => what),
    ([what, same]) => {
      const lines = unique(same.map(({ line }) => line));
      return `${what} (${lines.length > 1 ? 'lines' : 'line'} ${formatList(lines, 'and', 6)})`;
    },
  );
}

/** The value of the job label in what an edit writes, which is that value itself or a whole template that has it. */
function findLabelIn(value: Value): string | undefined {
  return typeof value === 'string' ? value : printAsJson(value).split(`"${JOB_LABEL}":"`)[1]?.split('"')[0];
}
