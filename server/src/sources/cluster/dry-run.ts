import pMap from 'p-map';
import { isNamespaceName } from '../../analysis/cluster-interest';
import type { Answer, Complaint, Submission } from '../../features/cluster/validation';
import { isLiteral } from '../../manifests/placeholders';
import { getType, type Resource } from '../../manifests/resource';
import { FEW_AT_ONCE, withApi, type Api, type ApiOptions, type Reply, type Status } from './api';
import { Discovery, getCollectionPath } from './discovery';

/** The metadata that the server sets, and refuses in an object that is to be created. */
const BOOKKEEPING = ['resourceVersion', 'uid', 'managedFields'];

/** Asks the server whether it would take each policy. */
export function dryRunPolicies(submissions: readonly Submission[], options: ApiOptions): Promise<Answer[]> {
  return withApi(options, async (api) => {
    const discovery = await Discovery.of(api);
    return pMap(
      submissions,
      async (submission) => ({
        submission,
        ...(await submitPolicy(submission.policy, api, discovery)),
      }),
      FEW_AT_ONCE,
    );
  });
}

type DryRunResult = Omit<Answer, 'submission'>;

async function submitPolicy(policy: Resource, api: Api, discovery: Discovery): Promise<DryRunResult> {
  const apiVersion = `${policy.group}/${policy.version}`;
  const served = await discovery.find(getType(policy), apiVersion);
  if (served === 'missing') return markUnchecked(`the cluster has no CRD for ${policy.kind} in ${apiVersion}`);
  if (served === 'unavailable') return markUnchecked(`${apiVersion} is not available on the cluster`);
  // A chart with no configured namespace goes where Helm would put it.
  const namespace = isLiteral(policy.namespace) ? policy.namespace : api.context.namespace;
  if (served.isNamespaced && !isNamespaceName(namespace)) return markUnchecked('its namespace is not a valid name');
  const written = policy.root.get('metadata').entries();
  const metadata = written.filter(({ key }) => !BOOKKEEPING.includes(key)).map((field) => [field.key, field.json()]);
  const object = {
    ...(policy.root.json() as object),
    apiVersion,
    kind: policy.kind,
    metadata: { ...(Object.fromEntries(metadata) as object), namespace: served.isNamespaced ? namespace : undefined },
  };
  if (policy.incomplete || !isLiteral(JSON.stringify(object))) return markUnchecked('its text is broken or templated');
  return toResult(await api.dryRunCreate(getCollectionPath(served, namespace), object), namespace);
}

function toResult({ status, body, warnings }: Reply, namespace: string): DryRunResult {
  // The dry run only warns of an unknown field, so as to get the other errors too, but kubectl rejects it.
  const warned = warnings.map((message): Complaint => {
    const severity = message.startsWith('unknown field') ? 'error' : 'warning';
    return { severity, message };
  });
  // A 409 is a success: a name is found to be taken only after validation and admission have passed.
  if (status < 300 || status === 409) return { complaints: warned };
  if (status < 400) return markUnchecked('the server redirects it to where it might not stay a dry run');
  const { message = `HTTP ${status}`, details } = body as Status;
  if (status === 404 && details?.kind === 'namespaces')
    return markUnchecked(`the cluster has no namespace "${namespace}"`);
  if (status === 403 && message.includes('cannot create resource'))
    return markUnchecked('this account may not create it, which a dry run needs');
  if (status >= 500) return markUnchecked(`the server failed: ${message}`);
  const causes = details?.causes?.length ? details.causes : [{ message }];
  const errors = causes.map(({ field, message: text = message }): Complaint => ({
    severity: 'error',
    message: field ? `${field}: ${text}` : text,
  }));
  return { complaints: [...errors, ...warned] };
}

function markUnchecked(why: string): DryRunResult {
  return { complaints: [], unchecked: why };
}
