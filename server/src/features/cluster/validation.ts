/** Which policies go to a server-side dry run, and where its answers belong. */
import { listWrittenSubjects } from '../../analysis/cluster-interest';
import type { Environment } from '../../analysis/environment';
import type { Target } from '../../analysis/targets';
import { generatePolicies, printPolicies } from '../../generate/generate';
import type { Field } from '../../manifests/field';
import { readManifests } from '../../manifests/read';
import { describeResource, getNameSpan, type Resource } from '../../manifests/resource';
import { toVisibleSpan, type SourceFile, type Span } from '../../manifests/source-file';
import { isPolicy } from '../../policy/dialects';
import { isSameList, uniqueBy } from '../../util/collections';
import { formatList, pluralise } from '../../util/words';

export interface Submission {
  readonly policy: Resource;
  /** The job, if the policy is in no file yet. */
  readonly generatedFor?: Resource;
}

export interface Complaint {
  readonly severity: 'error' | 'warning';
  /** The complaint in the server's words. */
  readonly message: string;
}

export interface Answer {
  readonly submission: Submission;
  readonly complaints: readonly Complaint[];
  /** Why the server did not judge the policy, as a clause. */
  readonly unchecked?: string;
}

export interface ServerRemark {
  readonly severity: 'error' | 'warning' | 'info';
  readonly message: string;
  readonly at: Span;
}

export interface Validation {
  readonly accepted: number;
  readonly rejected: number;
  readonly unchecked: number;
  readonly remarks: readonly ServerRemark[];
}

/** The policies in the files. One that several environments hold alike is sent once. */
export function listWrittenPolicies(environments: readonly Environment[]): Submission[] {
  const policies = environments.flatMap(listWrittenSubjects).map(({ resource }) => resource);
  return uniqueBy(
    policies.filter(isPolicy).map((policy) => ({ policy })),
    identifySubmission,
  );
}

export function listPoliciesIn(file: SourceFile, defaultNamespace: string): Submission[] {
  const { resources } = readManifests(file, { defaultNamespace });
  return resources.filter(isPolicy).map((policy) => ({ policy }));
}

/** The policies for a target, generated with egress, so that every rule that JobNet could write is among them. */
export function listGeneratedPolicies({ resource, environment }: Target): Submission[] {
  const text = printPolicies(generatePolicies(resource, environment.model, { egress: true }).policies);
  return listPoliciesIn({ path: resource.file.path, text }, resource.namespace).map((submission) => ({
    ...submission,
    generatedFor: resource,
  }));
}

export function summariseValidation(answers: readonly Answer[]): Validation {
  const unchecked = answers.filter((answer) => answer.unchecked !== undefined).length;
  const rejected = answers.filter(({ complaints }) => complaints.some(({ severity }) => severity === 'error')).length;
  const remarks = uniqueBy(
    answers.flatMap(listRemarksOn),
    ({ at, message }) => `${at.file.path} ${at.start} ${message}`,
  );
  return { accepted: answers.length - unchecked - rejected, rejected, unchecked, remarks };
}

/**
 * The answers that still hold: their policy would be sent as it was, and the files that they mark are unchanged. An
 * edit elsewhere, as of a chart's values or of a patch, can change a policy.
 * @param submissions What would be sent now.
 */
export function keepCurrentAnswers(answers: readonly Answer[], submissions: readonly Submission[]): Answer[] {
  const current = new Map(submissions.map((submission) => [identifySubmission(submission), submission]));
  const markedTexts = (answer: Answer): string[] => listRemarksOn(answer).map(({ at }) => at.file.text);
  return answers.filter((answer) => {
    const submission = current.get(identifySubmission(answer.submission));
    return submission && isSameList(markedTexts(answer), markedTexts({ ...answer, submission }));
  });
}

function identifySubmission({ policy: { file, namespace, root } }: Submission): string {
  return JSON.stringify([file.path, namespace, root.json()]);
}

export function describeValidation({ accepted, rejected, unchecked }: Validation): string {
  if (accepted + rejected + unchecked === 0) return 'There is no policy to validate.';
  const parts = [
    `accepts ${pluralise(accepted, 'policy', 'policies')}`,
    ...(rejected > 0 ? [`rejects ${rejected}`] : []),
    ...(unchecked > 0 ? [`could not check ${unchecked}`] : []),
  ];
  return `The API server ${formatList(parts)}. Nothing was changed.`;
}

export function listRemarksOn({ submission: { policy, generatedFor }, complaints, unchecked }: Answer): ServerRemark[] {
  const subject = `${generatedFor ? 'the generated ' : ''}${describeResource(policy)}`;
  const placed = (span: Span): Span => toVisibleSpan(generatedFor ? getNameSpan(generatedFor) : span);
  if (unchecked !== undefined)
    return [{ severity: 'info', message: `No dry run of ${subject}: ${unchecked}.`, at: placed(getNameSpan(policy)) }];
  return complaints.map(({ severity, message }) => ({
    severity,
    message: `The API server ${severity === 'error' ? 'rejects' : 'warns about'} ${subject}: ${message}`,
    at: placed(getPlace(message, policy)),
  }));
}

/** The span of the field that a server's message is about, which it names by its path in the midst of a sentence. */
function getPlace(message: string, policy: Resource): Span {
  const unknown = /^unknown field "(.*)"$/.exec(message)?.[1];
  const path = unknown ?? /\b(?:spec|specs|metadata)\b(?:\.[\w-]+|\[[^\]]*\])*/.exec(message)?.[0];
  if (path === undefined) return getNameSpan(policy);
  const steps = Array.from(path.matchAll(/\[([^\]]*)\]|[^.[]+/g), ([name, inner]) => inner ?? name);
  const fields = steps.reduce((found, step) => found.flatMap((field) => followStep(field, step)), [policy.root]);
  // An error in a map of labels names the map and quotes the culprit, and one in decoding names no item of a list.
  const quoted = /Invalid value: "([^"]*)"/.exec(message)?.[1];
  const type = /cannot unmarshal (\w+)/.exec(message)?.[1];
  const inner = fields.flatMap((field) => [field, ...field.entries(), ...field.items()]);
  const byKey = inner.find((field) => field.key === quoted);
  const byValue = inner.find((field) =>
    type ? field.text() !== undefined && (typeof field.json()).startsWith(type) : quoted && field.text() === quoted,
  );
  const [first = policy.root] = fields.filter(({ exists }) => exists).concat(fields);
  return unknown === undefined ? (byValue?.span ?? byKey?.keySpan ?? first.span) : first.keySpan;
}

function followStep(field: Field, step: string): Field[] {
  if (field.node?.kind !== 'list') return [field.get(step)];
  return /^\d+$/.test(step) ? [field.get(Number(step))] : field.items().map((item) => item.get(step));
}
