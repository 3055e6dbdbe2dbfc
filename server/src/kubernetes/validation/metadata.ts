import { removeField } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { dnsLabel, dnsSubdomain, qualifiedName, unlessEmpty } from './formats';
import { labels } from './labels';
import { makeFix, quoteText, rejectField, type Check, type Problem } from './problem';
import {
  anything,
  changeTo,
  integer,
  isEmpty,
  isUnknownText,
  listOf,
  mapOf,
  struct,
  text,
  withHelp,
  withSchema,
  type TextFormat,
} from './shapes';

export const SPEC_HELP = 'Whom the policy is for, and its rules.';

const ANNOTATION_BYTES = 256 * 1024;
/** A name such as `APP_NAME`, which is plainly there to be replaced and so is not reported. */
const WORDS_IN_CAPITALS = /(^|[-.])[A-Z][A-Z\d]*_[A-Z\d_]+($|[-.])/;
const anyText = text();

const eachAnnotation = mapOf((annotation, problems) => {
  const { key } = annotation;
  const fault = isUnknownText(key) ? undefined : qualifiedName(key.toLowerCase());
  if (fault) problems.push(rejectField(annotation, `the key ${quoteText(key)} ${fault}`, { at: annotation.keySpan }));
  anyText(annotation, problems);
});

/** Makes the check of a whole object that has these fields beside its type and metadata. */
export function objectWith(fields: Readonly<Record<string, Check>>, scope: 'namespaced' | 'cluster'): Check {
  const metadata = struct(
    {
      name: withHelp('The name of this object.', lowerCase(dnsSubdomain)),
      generateName: lowerCase((prefix) => dnsSubdomain(prefix.replace(/-$/, 'a'))),
      // kubectl clears the namespace of a cluster-scoped object.
      namespace: scope === 'namespaced' ? withHelp('The namespace that it belongs to.', lowerCase(dnsLabel)) : anyText,
      labels: withHelp('Labels of this object itself. They select nothing.', labels),
      annotations: withHelp('Notes for people and tools.', withSchema(eachAnnotation.schema, annotations)),
      finalizers: listOf(text(qualifiedName)),
      ownerReferences: listOf(anything),
      managedFields: listOf(anything),
      generation: integer(0, Number.MAX_SAFE_INTEGER),
      uid: anyText,
      resourceVersion: anyText,
      selfLink: anyText,
      creationTimestamp: anyText,
      deletionTimestamp: anyText,
      deletionGracePeriodSeconds: anything,
    },
    { whole: checkNamed },
  );
  return struct(
    {
      apiVersion: withHelp('The API group and version of the kind.', anything),
      kind: withHelp('The kind of object.', anything),
      metadata: withHelp('Its name, and where it belongs.', metadata),
      ...fields,
    },
    { required: ['metadata'], explain: findLeftoverStatus },
  );
}

/** Reports a stray `status`, which older clusters and generators print. */
function findLeftoverStatus([stray, ...others]: readonly Field[]): Problem | undefined {
  if (stray?.key !== 'status' || others.length > 0) return undefined;
  return rejectField(stray, 'this kind has no status', {
    at: stray.keySpan,
    fix: makeFix('Remove status', removeField(stray)),
  });
}

function lowerCase(format: TextFormat): Check {
  const unlessPlaceholder: TextFormat = (value) => (WORDS_IN_CAPITALS.test(value) ? undefined : format(value));
  return text(unlessEmpty(unlessPlaceholder), (field, value) =>
    format(value.toLowerCase()) ? undefined : changeTo(field, value.toLowerCase()),
  );
}

function annotations(field: Field, problems: Problem[]): void {
  eachAnnotation(field, problems);
  const size = field.entries().reduce((sum, entry) => sum + Buffer.byteLength(entry.key + (entry.text() ?? '')), 0);
  if (size > ANNOTATION_BYTES) problems.push(rejectField(field, `they hold more than ${ANNOTATION_BYTES} bytes`));
}

function checkNamed(metadata: Field, problems: Problem[]): void {
  if (isEmpty(metadata.get('name')) && isEmpty(metadata.get('generateName'))) {
    problems.push(rejectField(metadata.get('name'), 'it is required'));
  }
}
