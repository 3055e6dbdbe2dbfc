import type { Field } from '../../../manifests/field';
import type { Holder } from '../../condition';
import { DIRECTIONS } from '../../policy';
import type { DialectSyntax, Slot, Storage } from '../../syntax';
import { POLICY_TYPE } from '../kubernetes/write';
import { listTypes } from './kinds';
import { INHERITED, NAME_LABEL, resolveKey } from './selectors';

const HOLDERS = new Map<string, Holder>([
  ['selector', 'pod'],
  ['notSelector', 'pod'],
  ['namespaceSelector', 'namespace'],
  ['serviceAccountSelector', 'account'],
]);

const BEFORE_KEY = /(?:^|[(!]|&&|\|\|)\s*$/;
/** The text before a value: a key and an operator, then any complete values of a set, and perhaps an opening quote. */
const BEFORE_VALUE =
  /(?<![\w./-])([\w./-]+)(?:\s*[=!]=|\s+(?:contains|(?:starts|ends)\s*with)|\s+(?:not\s*)?in\s*\{(?:\s*(?:'[^']*'|"[^"]*")\s*,)*)\s*(['"]?)$/;

export const syntax: DialectSyntax = {
  ownKeys: [
    ...INHERITED.map(({ of, name }) => ({
      key: name,
      in: 'pod' as const,
      detail: `the ${of === 'account' ? 'service account' : of} of the pod`,
    })),
    { key: NAME_LABEL, in: 'namespace', detail: 'the name of the namespace' },
    { key: NAME_LABEL, in: 'account', detail: 'the name of the service account' },
  ],
  resolveKey: (text, holder) => resolveKey({ text, start: 0, end: text.length }, holder),
  findSlot,
  portForm: 'item',
};

export const storage: Storage = {
  aliasesOf({ kind, name }) {
    // Older releases store a policy of the default tier with that tier before its name.
    const bare = name.replace(/^default\./, '');
    const names = kind.endsWith('Policy') ? [bare, `default.${bare}`] : [name];
    return listTypes(kind).flatMap((type) =>
      names.map((each) => ({ kind, group: type.slice(kind.length + 1), name: each })),
    );
  },
  defaultsOf(spec) {
    const written = DIRECTIONS.filter((direction) => spec.get(direction).items().length > 0);
    return { types: written.length > 0 ? written.map((direction) => POLICY_TYPE[direction]) : ['Ingress'] };
  },
  isImplied: (key, value) =>
    value === '' ||
    value === false ||
    (key === 'tier' && value === 'default') ||
    (['source', 'destination'].includes(key) && JSON.stringify(value) === '{}'),
};

function findSlot(field: Field, before: string): Slot | undefined {
  const holder =
    field.parent?.key === 'serviceAccounts' && field.key === 'selector' ? 'account' : HOLDERS.get(field.key);
  if (!holder) return undefined;
  const [, key, quote] = BEFORE_VALUE.exec(before) ?? [];
  if (key !== undefined) return { holder, key, needsQuotes: !quote };
  return BEFORE_KEY.test(before) ? { holder, key: undefined, needsQuotes: false } : undefined;
}
