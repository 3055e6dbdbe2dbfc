/** Where pods get the credentials of a cloud: from the metadata server, an agent on the node, or a token service. */
import { parseCidrs } from '../../kubernetes/cidr';
import { PortSet } from '../../kubernetes/ports';
import type { Field } from '../../manifests/field';
import { ANY } from '../../manifests/placeholders';
import { getNameSpan } from '../../manifests/resource';
import type { Span } from '../../manifests/source-file';
import { readEnvValue } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import { markInferred, type Flow, type Need } from '../../model/flows';
import type { Model } from '../../model/model';
import { INTERNET, makeAddress } from '../../model/platform';
import { findAnnotation, getDeclarationSpan } from '../../model/pod-groups';
import { inferPlugin } from '../../policy/dialects';
import { predictDownloadFlows } from '../downloads/downloads';
import { findPlatforms } from '../platform-signs';
import { findAccount, isAccountOfItsOwn, type UsedAccount } from './service-accounts';

type Way = Pick<Flow, 'to' | 'ports' | 'isRare'>;

const GCS_FUSE = 'gke-gcsfuse/volumes';
const POOL_WITH_IDENTITY = 'iam.gke.io/gke-metadata-server-enabled';
const AZURE_LABEL = 'azure.workload.identity/use';

const GKE_METADATA = {
  to: makeAddress('the GKE metadata server', parseCidrs(['169.254.169.254'])),
  ports: PortSet.of(80),
};
/** GKE's metadata server without Dataplane V2, where the node redirects the call before any policy sees it. */
const GKE_REDIRECTED = {
  to: makeAddress('the GKE metadata server', parseCidrs(['169.254.169.252'])),
  ports: PortSet.of(988),
};
const EKS_AGENT = [
  { to: makeAddress('the EKS Pod Identity agent', parseCidrs(['169.254.170.23'])), ports: PortSet.of(80) },
  { to: makeAddress('the EKS Pod Identity agent', parseCidrs(['fd00:ec2::23'])), ports: PortSet.of(80) },
];
const AGENT_URL = /^http:\/\/(169\.254\.170\.23|\[fd00:ec2::23\])/;

export function predictIdentityFlows(group: PodGroup, model: Model): Flow[] {
  const account = findAccount(group, model.objects);
  const mounts = findAnnotation(group, GCS_FUSE);
  const azure = group.labels.get(AZURE_LABEL)?.value === 'true';
  if (!account && !mounts && !azure) return [];
  return [
    ...predictGoogleFlows(group, account, mounts?.text() === 'true' ? mounts : undefined, model),
    ...(account ? predictAwsFlows(group, account, model) : []),
    ...(azure ? predictAzureFlows(group, model) : []),
  ];
}

/**
 * The flows for Workload Identity. On a pool without it, the same address hands out the node's credentials, so GKE
 * alone is no reason.
 */
function predictGoogleFlows(
  from: PodGroup,
  account: UsedAccount | undefined,
  mounts: Field | undefined,
  model: Model,
): Flow[] {
  const reason = 'GKE Workload Identity gets its tokens from the metadata server.';
  if (mounts) {
    const need = makeNeed(reason, 'gcsfuse mounts no bucket');
    const storage = makeNeed('The gcsfuse sidecar reads its bucket from Cloud Storage.', need.consequence);
    return [
      ...predictAlternativeFlows(findMetadataServers(model), from, need, mounts.span),
      ...predictDownloadFlows(from, 'gs://', mounts.span, model).map((flow) => ({ ...flow, need: storage })),
    ];
  }
  if (!account) return [];
  const need = makeNeed(reason, 'the pods get no token for Google Cloud');
  if (hasAnnotation(account, 'iam.gke.io/gcp-service-account'))
    return predictAlternativeFlows(
      findMetadataServers(model),
      from,
      weighByAccount(need, from, account, model),
      getDeclarationSpan(from, account),
    );
  // IAM may name the account itself, which then has no annotation.
  const pool = from.template.get('spec', 'nodeSelector', POOL_WITH_IDENTITY);
  return pool.text() === 'true'
    ? predictAlternativeFlows(findMetadataServers(model), from, markInferred(need), pool.span)
    : [];
}

/**
 * Both forms of GKE's metadata server. The redirected one is rare unless the plugin matches pods by address, which
 * Dataplane V2 does not.
 */
function findMetadataServers({ objects }: Model): Way[] {
  return [GKE_METADATA, { ...GKE_REDIRECTED, isRare: inferPlugin(objects).matchesPodsByAddress !== 'yes' }];
}

function predictAwsFlows(from: PodGroup, account: UsedAccount, model: Model): Flow[] {
  const [evidence, consequence] = [getDeclarationSpan(from, account), 'the pods get no credentials for AWS'];
  if (hasAnnotation(account, 'eks.amazonaws.com/role-arn')) {
    const need = makeNeed('The pods trade their token for an IAM role at AWS STS.', consequence);
    const region = findVariable(from, 'AWS_REGION') ?? findVariable(from, 'AWS_DEFAULT_REGION') ?? ANY;
    const hosts = [`sts.${region}.amazonaws.com`, 'sts.amazonaws.com'] as const;
    return predictTokenServiceFlows(hosts, from, weighByAccount(need, from, account, model), evidence, model);
  }
  const need = makeNeed('With EKS Pod Identity, an agent on the node hands out credentials.', consequence);
  if (AGENT_URL.test(findVariable(from, 'AWS_CONTAINER_CREDENTIALS_FULL_URI') ?? ''))
    return predictAlternativeFlows(EKS_AGENT, from, need, evidence);
  if (account.name === 'default' || !findPlatforms(model.objects).includes('eks')) return [];
  // A Pod Identity association is in AWS and in no file, and the agent gives nothing to an account that has none.
  return predictAlternativeFlows(EKS_AGENT, from, markInferred(need, 'hint'), evidence);
}

function predictAzureFlows(from: PodGroup, model: Model): Flow[] {
  const need = makeNeed('Azure Workload Identity signs in at Microsoft Entra.', 'the pods get no token for Azure');
  const origin = from.labels.get(AZURE_LABEL)?.origin;
  const evidence = typeof origin === 'object' ? origin.span : getNameSpan(from.resource);
  const stated = /^https:\/\/([\w.-]+)/.exec(findVariable(from, 'AZURE_AUTHORITY_HOST') ?? '')?.[1];
  return predictTokenServiceFlows([stated ?? 'login.microsoftonline.com'], from, need, evidence, model);
}

/** A flow to each end, with the others as alternatives: a rule admits them all, and a policy may reach any one. */
function predictAlternativeFlows(ends: readonly Way[], from: PodGroup, need: Need, evidence: Span): Flow[] {
  return ends.map((end) => {
    const alternatives = ends.filter((other) => other !== end);
    return { from, to: end.to, ports: end.ports, need, resource: from.resource, evidence, alternatives };
  });
}

/**
 * The flows to a token service, reached as a download is: through a configured destination, a proxy or the internet.
 */
function predictTokenServiceFlows(
  [host, ...others]: readonly [string, ...string[]],
  from: PodGroup,
  need: Need,
  evidence: Span,
  model: Model,
): Flow[] {
  const ways = [host, ...others].flatMap((each) => predictDownloadFlows(from, `https://${each}`, evidence, model));
  const configured = ways.filter(({ to }) => to !== INTERNET);
  if (configured.length > 0) return configured.map((flow) => ({ ...flow, need }));
  const alternatives = others.map((other) => ({ host: other }));
  return ways.slice(0, 1).map((flow) => ({ ...flow, need, host, alternatives }));
}

/**
 * Marks a need as inferred if the account is shared, since its identity may be for other pods. Pods of one job under
 * the same egress policies do not count as others.
 */
function weighByAccount(need: Need, group: PodGroup, account: UsedAccount, model: Model): Need {
  const isAlike = (other: PodGroup): boolean => {
    if (other.resource !== group.resource) return false;
    const [own, others] = [model.listPoliciesOn(group), model.listPoliciesOn(other)];
    return [...own, ...others].every((policy) => !policy.egress || (own.includes(policy) && others.includes(policy)));
  };
  return isAccountOfItsOwn(group, account, model, isAlike) ? need : markInferred(need);
}

function makeNeed(reason: string, consequence: string): Need {
  return { kind: 'download', severity: 'warning', reason, consequence };
}

function hasAnnotation({ resource }: UsedAccount, key: string): boolean {
  return Boolean(resource?.root.get('metadata', 'annotations', key).text());
}

function findVariable({ containers }: PodGroup, name: string): string | undefined {
  return containers.map((container) => readEnvValue(container, name)).find(Boolean);
}
