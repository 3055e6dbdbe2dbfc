import { setField } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { makeFix, quoteText, rejectField, warnOfField, type Check, type Problem } from './problem';
import { changeTo, isUnknownText, listOf, oneOf, struct, text, withHelp } from './shapes';

const filled = text((value) => (value === '' ? 'must not be empty' : undefined));

export const webhookRule: Check = struct(
  {
    operations: withHelp(
      'What is done to the object.',
      listOf(oneOf('CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*'), checkLoneWildcard),
    ),
    apiGroups: withHelp('API groups, such as batch. That of pods is "".', listOf(apiGroup, checkLoneWildcard)),
    apiVersions: withHelp('Versions, such as v1, or "*".', listOf(filled, checkLoneWildcard)),
    resources: withHelp('Lower-case plurals, such as pods or rayclusters.', listOf(resource, checkOverlaps)),
    scope: withHelp(
      'Whether it is for objects in namespaces, for the others, or for both.',
      oneOf('Cluster', 'Namespaced', '*'),
    ),
  },
  { required: ['operations', 'apiGroups', 'apiVersions', 'resources'], confusions: { verbs: 'operations' } },
);

function checkLoneWildcard(list: Field, problems: Problem[]): void {
  if (list.items().length > 1 && list.texts().includes('*')) problems.push(rejectField(list, '"*" must stand alone'));
}

function apiGroup(field: Field, problems: Problem[]): void {
  text()(field, problems);
  // Rules often list both "core" and "", and then no request is missed.
  if (field.string() !== 'core' || field.parent?.texts().includes('')) return;
  const fix = makeFix('Change to ""', setField(field, ''));
  problems.push(warnOfField(field, 'The core group is written "", so "core" matches no request.', { fix }));
}

function resource(field: Field, problems: Problem[]): void {
  filled(field, problems);
  const value = field.string() ?? '';
  if (!/[A-Z]/.test(value) || isUnknownText(value)) return;
  const [kind = '', ...subresource] = value.toLowerCase().split('/');
  const meant = [toPlural(kind), ...subresource].join('/');
  const message = `${quoteText(value)} matches no request, because resources are lower-case plurals such as ${quoteText(meant)}.`;
  problems.push(warnOfField(field, message, { fix: changeTo(field, meant) }));
}

function toPlural(kind: string): string {
  if (/(ss|x|ch|sh)$/.test(kind)) return `${kind}es`;
  return /[s*]$/.test(kind) ? kind : `${kind.replace(/(?<![aeiou])y$/, 'ie')}s`;
}

/** Reports resources that a wildcard covers. Like the API server, it compares an entry only with earlier wildcards. */
function checkOverlaps(list: Field, problems: Problem[]): void {
  const all = list.texts();
  const plain = all.filter((name) => !name.includes('/'));
  if (all.length > 1 && all.includes('*/*')) return void problems.push(rejectField(list, '"*/*" must stand alone'));
  if (plain.includes('*') && plain.at(-1) !== '*') {
    problems.push(rejectField(list, 'only subresources can stand beside "*"'));
  }
  const seen = new Set<string>();
  for (const item of list.items()) {
    const name = item.text() ?? '';
    const slash = name.indexOf('/');
    if (slash === -1) continue;
    const wider = [`${name.slice(0, slash)}/*`, `*${name.slice(slash)}`].find((wildcard) => seen.has(wildcard));
    if (wider) problems.push(rejectField(item, `${quoteText(wider)} already covers it`));
    seen.add(name);
  }
}
