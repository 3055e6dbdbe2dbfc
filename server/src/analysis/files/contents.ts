/** What a text that was not parsed still shows of its objects. */
import type { Config } from '../../config/schema';
import { getText, listDocumentSpans } from '../../manifests/documents';
import { ANY } from '../../manifests/placeholders';
import { mayBeManifest } from '../../manifests/read';
import { isClusterScoped } from '../../manifests/resource';
import { glimpseType } from '../../manifests/telltales';
import { listSystemsFor } from '../../operators/systems';
import { isInertKind } from '../../operators/unknown/objects';
import { unique } from '../../util/collections';

export interface Contents {
  /** The kinds that the text spells out. */
  readonly kinds: readonly string[];
  /** Whether the text may start a pod, direct traffic or restrict it. */
  readonly mayMatter: boolean;
  /** Where the text's policies would apply: a namespace, `ANY`, or undefined for the default namespace. */
  readonly policyNamespaces: readonly (string | undefined)[];
  /** As `policyNamespaces`, for the text's other objects that matter, except ConfigMaps. */
  readonly otherNamespaces: readonly (string | undefined)[];
}

export const UNKNOWN_CONTENTS: Contents = {
  kinds: [],
  mayMatter: true,
  policyNamespaces: [ANY],
  otherNamespaces: [ANY],
};
export const NO_CONTENTS: Contents = { kinds: [], mayMatter: false, policyNamespaces: [], otherNamespaces: [] };

const POLICY = /NetworkPolicy$/;
/** A kind that is named like this is a job, whether or not a system knows it. */
const JOB_OR_WEBHOOK = /(Job|WebhookConfiguration)$/;
/** The kinds that hold other objects. */
const ENVELOPE = /List$|^Template$/;

const TOP_LEVEL_KIND = /^(?:\{.*?\b)?kind *: *["']?([^\s"',]*)|"kind"\s*:\s*"([^"]*)"/gm;
const KIND_AT_ANY_DEPTH = /\bkind["']? *: *["']?([^\s"',]*)/g;
const NAMESPACE = /(?:^|[\s{,])["']?namespace["']? *: *["']?([^\s"',}]*)/;
/** Text that may name a host, as a ConfigMap does from which a pod takes the address that it calls. */
const MAY_NAME_A_HOST = /:\/\/|\.svc\b|\w:\d{2}|host|addr|url|endpoint|server|service/i;

export function glimpseContents(text: string): Contents {
  const documents: Contents[] = [];
  if (!mayBeManifest(text)) return NO_CONTENTS;
  for (const span of listDocumentSpans({ path: '', text })) documents.push(glimpseDocument(getText(span)));
  // The copy lets go of the text, which a matched substring would keep in memory.
  return structuredClone(joinContents(documents));
}

export function joinContents(parts: readonly Contents[]): Contents {
  return {
    kinds: unique(parts.flatMap(({ kinds }) => kinds)),
    mayMatter: parts.some(({ mayMatter }) => mayMatter),
    policyNamespaces: unique(parts.flatMap(({ policyNamespaces }) => policyNamespaces)),
    otherNamespaces: unique(parts.flatMap(({ otherNamespaces }) => otherNamespaces)),
  };
}

/** The kinds of policy, job and webhook among some, which are what a check is run for. */
export function listVitalKinds(kinds: readonly string[], config: Config): string[] {
  const jobs = listSystemsFor(config).flatMap(({ jobTypes = [] }) => jobTypes.map((type) => type.split('.')[0]));
  return kinds.filter((kind) => POLICY.test(kind) || JOB_OR_WEBHOOK.test(kind) || jobs.includes(kind));
}

function glimpseDocument(text: string): Contents {
  if (!mayBeManifest(text)) return NO_CONTENTS;
  const written = listKindsMatching(TOP_LEVEL_KIND, text);
  const inferred = written.some((kind) => /^\w/.test(kind)) ? undefined : glimpseType(text);
  const own = inferred ? [inferred.kind] : written;
  const isEnvelope = own.some((kind) => ENVELOPE.test(kind));
  const kinds = isEnvelope ? listKindsMatching(KIND_AT_ANY_DEPTH, text).map((kind) => kind.replace(/List$/, '')) : own;
  const isInert = (kind: string): boolean =>
    kind === 'ConfigMap' ? !MAY_NAME_A_HOST.test(text) : isInertKind(kind) || (isEnvelope && kind === '');
  const isSingle = kinds.length === 1 && !isEnvelope;
  const policyNamespaces = kinds
    .filter((kind) => POLICY.test(kind))
    .map((kind) => (isSingle && !isClusterScoped(kind) ? findNamespaceIn(text) : ANY));
  const otherNamespaces = kinds
    .filter((kind) => !POLICY.test(kind) && kind !== 'ConfigMap' && !isInert(kind))
    .map(() => (isSingle ? (findNamespaceIn(text) ?? ANY) : ANY));
  return { kinds, mayMatter: !kinds.every(isInert), policyNamespaces, otherNamespaces };
}

function listKindsMatching(pattern: RegExp, text: string): string[] {
  return unique(Array.from(text.matchAll(pattern), ([, first, second]) => first ?? second ?? ''));
}

function findNamespaceIn(text: string): string | undefined {
  const written = NAMESPACE.exec(text)?.[1];
  return written === undefined || /^[a-z0-9-]+$/.test(written) ? written : ANY;
}
