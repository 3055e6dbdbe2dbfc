/** Up to v1.6 Volcano's admission server registers its own webhooks, and its flags are all that shows their scope. */
import { NAMESPACE_NAME_LABEL } from '../../kubernetes/labels';
import type { Requirement } from '../../kubernetes/selector';
import { appendItem, removeField, setField, type Edit } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import { ANY } from '../../manifests/placeholders';
import type { Resource } from '../../manifests/resource';
import type { Admission } from '../../model/admission/needs';
import {
  makeWebhookCalledThrough,
  type NamespaceFlag,
  type Registration,
  type Webhook,
} from '../../model/admission/webhooks';
import { findFlag, mayHideFlag, readCommandLine } from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Objects } from '../../model/objects';
import { unique } from '../../util/collections';
import { findImageTag, isBefore, parseVersion, type Version } from '../installation';

const MANAGED = 'managed-namespaces';
const IGNORED = 'ignored-namespaces';
const ENABLED = 'enabled-admission';
const IGNORED_BY_DEFAULT = ['volcano-system', 'kube-system'];

const IGNORE_LIST_ADDED: Version = [1, 6, 0];
const WEBHOOKS_IN_YAML: Version = [1, 7, 0];
const IGNORE_LIST_REMOVED: Version = [1, 10, 0];

/** The webhook paths that are on by default, each with the API group and version of its resource. */
const PATHS = new Map([
  ['/jobs/mutate', 'batch.volcano.sh/v1alpha1'],
  ['/jobs/validate', 'batch.volcano.sh/v1alpha1'],
  ['/podgroups/mutate', 'scheduling.volcano.sh/v1beta1'],
  ['/pods/validate', '/v1'],
  ['/pods/mutate', '/v1'],
  ['/queues/mutate', 'scheduling.volcano.sh/v1beta1'],
  ['/queues/validate', 'scheduling.volcano.sh/v1beta1'],
]);

interface Server {
  readonly resource: Resource;
  readonly container: Field;
  readonly image: string;
  /**
   * The version that the image's tag names. Undefined unless it is plainly a release, as other builds may be patched.
   */
  readonly release: Version | undefined;
}

export function predictAdmissionServer({ resource, containers }: PodGroup, objects: Objects): Admission | undefined {
  // The Job that makes the certificates has the same image.
  if (resource.group !== 'apps') return undefined;
  const container = containers.find((each) => each.get('image').text()?.includes('vc-webhook-manager'));
  if (!container) return undefined;
  const image = container.get('image').text() ?? '';
  const tag = findImageTag(container) ?? '';
  const release = /^v?[\d.]+$/.test(tag) ? parseVersion(tag) : undefined;
  const server = { resource, container, image, release };
  const namespaceFlags = [MANAGED, IGNORED].flatMap((name) => readFlag(name, server) ?? []);
  const registers = release
    ? isBefore(release, WEBHOOKS_IN_YAML)
    : namespaceFlags.some(({ name }) => name === `--${MANAGED}` || !hasWrittenWebhooks(objects));
  const exits = namespaceFlags.filter(({ namespaces }) => namespaces.length > 0).length > 1;
  return { namespaceFlags, webhooks: registers && !exits ? listRegisteredWebhooks(server, namespaceFlags) : [] };
}

function readFlag(name: string, server: Server): NamespaceFlag | undefined {
  const flag = findFlag(readCommandLine(server.container), name);
  if (!flag) return undefined;
  const words = flag.field === flag.valueField ? ([flag.field] as const) : ([flag.field, flag.valueField] as const);
  return { name: `--${name}`, words, namespaces: splitList(flag.value), trouble: findTroubleWith(name, server) };
}

function findTroubleWith(name: string, { release, image }: Server): NamespaceFlag['trouble'] {
  const instead = 'Set the namespaceSelector of the webhook configurations instead.';
  if (!release) {
    const explanation = `No release of Volcano has --${MANAGED}, so it only works if this image was built with it.`;
    return name === MANAGED ? { kind: 'doubtful', explanation } : undefined;
  }
  const version = `Volcano v${release.join('.')}`;
  const hasManifests = !isBefore(release, WEBHOOKS_IN_YAML);
  if (name === IGNORED && !isBefore(release, IGNORE_LIST_ADDED) && isBefore(release, IGNORE_LIST_REMOVED)) {
    const explanation = `${version} ignores --${IGNORED}, because its webhooks are written in YAML. ${instead}`;
    return hasManifests ? { kind: 'ignored', explanation } : undefined;
  }
  const rejects = `${version} has no flag --${name}, and rejects it at start-up`;
  return /(^|\/)volcanosh\//.test(image)
    ? { kind: 'rejected', explanation: `${rejects}.${hasManifests ? ` ${instead}` : ''}` }
    : { kind: 'doubtful', explanation: `${rejects}, unless this image was built with it.` };
}

function hasWrittenWebhooks(objects: Objects): boolean {
  return ['Mutating', 'Validating']
    .flatMap((type) => objects.ofType(`${type}WebhookConfiguration.admissionregistration.k8s.io`))
    .some(({ name }) => name.includes('volcano'));
}

function listRegisteredWebhooks(server: Server, flags: readonly NamespaceFlag[]): Webhook[] {
  const { resource, container } = server;
  const words = readCommandLine(container);
  const flag = flags.find(({ namespaces }) => namespaces.length > 0) ?? flags[0];
  const field = flag?.words[0] ?? container.get('image');
  const [name, namespace] = ['webhook-service-name', 'webhook-namespace'].map((each) => findFlag(words, each));
  const service = name &&
    namespace && { name: name.value, namespace: namespace.value, port: 443, field: name.valueField };
  const paths = splitList(findFlag(words, ENABLED)?.value ?? [...PATHS.keys()].join());
  const registration = getRegistration(container, flags, paths);
  return paths.flatMap((path) => {
    const [, plural = '', verb = ''] = path.split('/');
    const [group, version] = PATHS.get(path)?.split('/') ?? [];
    if (group === undefined || version === undefined) return [];
    return {
      ...makeWebhookCalledThrough(resource, verb === 'mutate' ? 'mutating' : 'validating', field),
      name: `${verb}${plural.slice(0, -1)}.volcano.sh`,
      service,
      path,
      rules: [{ operations: ['CREATE'], groups: [group], versions: [version], resources: [plural], scope: '*' }],
      namespaceSelector: { requirements: listScopeRequirements(server, flag, field), field },
      registration,
    };
  });
}

function listScopeRequirements(
  { release, container }: Server,
  flag: NamespaceFlag | undefined,
  field: Field,
): Requirement[] {
  if (mayHideFlag(readCommandLine(container)))
    return [{ key: NAMESPACE_NAME_LABEL, operator: 'In', values: [ANY], field }];
  const values = flag?.namespaces ?? (release && !isBefore(release, IGNORE_LIST_ADDED) ? IGNORED_BY_DEFAULT : []);
  const operator = flag?.name === `--${MANAGED}` ? 'In' : 'NotIn';
  // Kubernetes fills in `$(NAME)` from the environment, so such a list could hold anything.
  const known = values.map((value) => (value.includes('$(') ? ANY : value));
  return values.length > 0 ? [{ key: NAMESPACE_NAME_LABEL, operator, values: known, field }] : [];
}

function getRegistration(container: Field, flags: readonly NamespaceFlag[], paths: readonly string[]): Registration {
  const write = (name: string, values: readonly string[], replaced: readonly Field[]): Edit[] => {
    const [first, ...rest] = replaced;
    const text = `--${name}=${values.join()}`;
    return first ? [setField(first, text), ...rest.map(removeField)] : [appendItem(container.get('args'), text)];
  };
  return {
    listNamespaces: (operator, names) =>
      write(
        operator === 'In' ? MANAGED : IGNORED,
        names,
        flags.flatMap(({ words }) => words),
      ),
    turnOff() {
      const flag = findFlag(readCommandLine(container), ENABLED);
      const others = paths.filter((path) => !path.startsWith('/pods/'));
      return {
        title: 'Stop registering the pod webhooks (delete their configurations from the cluster too)',
        edits: write(ENABLED, others, flag ? unique([flag.field, flag.valueField]) : []),
      };
    },
  };
}

function splitList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}
