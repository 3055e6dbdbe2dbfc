/** What guards the ports of a head. Mutual TLS covers gRPC only, so the dashboard depends on tokens alone. */
import { some, truthOf, type Truth } from '../../kubernetes/truth';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { variablesOf } from '../../model/containers';
import type { Listener } from '../../model/endpoints';
import { imageTag, isBefore, parseVersion, type Version } from '../installation';
import { laterField } from './releases';
import type { Cluster } from './spec';

const TOKENS_BY_DEFAULT: Version = [2, 61, 0];

type Guard = Pick<Listener, 'authenticated' | 'mayBeAuthenticated'>;

export function guardsOf(cluster: Cluster): { readonly grpc: Guard; readonly http: Guard } {
  const tokens = usesTokens(cluster);
  return { grpc: guard(some([tokens, usesTls(cluster)], (truth) => truth)), http: guard(tokens) };
}

function guard(truth: Truth): Guard {
  return { authenticated: truth === 'yes', mayBeAuthenticated: truth === 'unknown' };
}

function usesTls(cluster: Cluster): Truth {
  const managed = laterField(cluster, cluster.spec, 'tlsOptions')?.get('enabled').boolean();
  const isManaged = some([cluster.codeFlare?.mutualTls, managed], (isOn) => truthOf(isOn ?? false));
  if (isManaged !== 'no') return isManaged;
  return switchedOn(cluster, 'RAY_USE_TLS', /^(1|true)$/i) ?? (importsUnseen(cluster) ? 'unknown' : 'no');
}

function usesTokens(cluster: Cluster): Truth {
  const written = switchedOn(cluster, 'RAY_AUTH_MODE', /^token$/i);
  if (written) return written;
  const mode = laterField(cluster, cluster.spec, 'authOptions')?.get('mode').text() ?? '';
  if (mode === 'token') return 'yes';
  return !isLiteral(mode) || importsUnseen(cluster) || mayDefaultToTokens(cluster) ? 'unknown' : 'no';
}

/** Undefined when the files do not set the variable. */
function switchedOn({ head, resource, objects, operator }: Cluster, name: string, on: RegExp): Truth | undefined {
  const variables = variablesOf(head.container, resource, objects);
  const variable =
    variables.find((each) => each.name === name)?.value ??
    operator?.configuration?.get('defaultContainerEnvs').named(name)?.get('value');
  if (!variable) return variables.some((each) => couldEqual(each.name, name)) ? 'unknown' : undefined;
  const value = variable.text();
  return value === undefined || !isLiteral(value) || value.includes('$(') ? 'unknown' : truthOf(on.test(value));
}

function importsUnseen({ head, resource, objects }: Cluster): boolean {
  return head.container
    .get('envFrom')
    .items()
    .map((source) => source.get('configMapRef', 'name').text())
    .some((name) => name === undefined || !objects.resolve(resource, 'ConfigMap', resource.namespace, name));
}

function mayDefaultToTokens({ head, spec }: Cluster): boolean {
  const isRayImage = /(^|\/)rayproject\//.test(head.container.get('image').text() ?? '');
  // The tag of any other image is the version of whatever was built on Ray.
  const tag = isRayImage ? (imageTag(head.container) ?? 'latest') : undefined;
  const stated = tag ?? spec.get('rayVersion').text();
  return stated !== undefined && !isBefore(parseVersion(stated), TOKENS_BY_DEFAULT);
}
