/** What guards the ports of a head. Mutual TLS covers gRPC only, so the dashboard depends on tokens alone. */
import { some, toTruth, type Truth } from '../../kubernetes/truth';
import { couldEqual, isLiteral } from '../../manifests/placeholders';
import { listVariables } from '../../model/containers';
import type { Listener } from '../../model/endpoints';
import { findImageTag, isBefore, parseVersion, type Version } from '../installation';
import { findLaterField } from './releases';
import type { RayCluster } from './spec';

const TOKENS_BY_DEFAULT: Version = [2, 61, 0];

type PortGuard = Pick<Listener, 'authenticated' | 'mayBeAuthenticated'>;

export function getGuards(cluster: RayCluster): { readonly grpc: PortGuard; readonly http: PortGuard } {
  const tokens = usesTokens(cluster);
  return { grpc: makeGuard(some([tokens, usesTls(cluster)], (truth) => truth)), http: makeGuard(tokens) };
}

function makeGuard(truth: Truth): PortGuard {
  return { authenticated: truth === 'yes', mayBeAuthenticated: truth === 'unknown' };
}

function usesTls(cluster: RayCluster): Truth {
  const managed = findLaterField(cluster, cluster.spec, 'tlsOptions')?.get('enabled').boolean();
  const isManaged = some([cluster.codeFlare?.mutualTls, managed], (isOn) => toTruth(isOn ?? false));
  if (isManaged !== 'no') return isManaged;
  return isSwitchedOn(cluster, 'RAY_USE_TLS', /^(1|true)$/i) ?? (importsUnseen(cluster) ? 'unknown' : 'no');
}

function usesTokens(cluster: RayCluster): Truth {
  const written = isSwitchedOn(cluster, 'RAY_AUTH_MODE', /^token$/i);
  if (written) return written;
  const mode = findLaterField(cluster, cluster.spec, 'authOptions')?.get('mode').text() ?? '';
  if (mode === 'token') return 'yes';
  return !isLiteral(mode) || importsUnseen(cluster) || mayDefaultToTokens(cluster) ? 'unknown' : 'no';
}

/** Whether a variable of the head matches `on`. Undefined when the files do not set the variable. */
function isSwitchedOn({ head, resource, objects, operator }: RayCluster, name: string, on: RegExp): Truth | undefined {
  const variables = listVariables(head.container, resource, objects);
  const variable =
    variables.find((each) => each.name === name)?.value ??
    operator?.configuration?.get('defaultContainerEnvs').named(name)?.get('value');
  if (!variable) return variables.some((each) => couldEqual(each.name, name)) ? 'unknown' : undefined;
  const value = variable.text();
  return value === undefined || !isLiteral(value) || value.includes('$(') ? 'unknown' : toTruth(on.test(value));
}

function importsUnseen({ head, resource, objects }: RayCluster): boolean {
  return head.container
    .get('envFrom')
    .items()
    .map((source) => source.get('configMapRef', 'name').text())
    .some((name) => name === undefined || !objects.resolve(resource, 'ConfigMap', resource.namespace, name));
}

function mayDefaultToTokens({ head, spec }: RayCluster): boolean {
  const isRayImage = /(^|\/)rayproject\//.test(head.container.get('image').text() ?? '');
  // The tag of any other image is the version of whatever was built on Ray.
  const tag = isRayImage ? (findImageTag(head.container) ?? 'latest') : undefined;
  const stated = tag ?? spec.get('rayVersion').text();
  return stated !== undefined && !isBefore(parseVersion(stated), TOKENS_BY_DEFAULT);
}
