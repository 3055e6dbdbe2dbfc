import {
  makeNoteAt,
  noteInjection,
  suggestRemedies,
  UNLESS_NATIVE,
  withSidecars,
  type InjectedPods,
} from '../checking/admission/sidecars';
import type { Report, Rule } from '../checking/rule';
import type { Field } from '../manifests/field';
import { describeResource, getNameSpan } from '../manifests/resource';
import type { Span } from '../manifests/source-file';
import { isInitContainer, listSettings, readCommandLine } from '../model/containers';
import { isPodGroup } from '../model/endpoints';
import type { Flow } from '../model/flows';
import type { Model } from '../model/model';
import { minBy } from '../util/collections';

const CLIENT =
  /(^|[\s;&|(/])(curl|wget|nc|kubectl|helm|psql|pg_isready|pg_dump|mysql|mysqldump|redis-cli|mongosh|grpcurl|gsutil|aws|git (clone|fetch|pull)|(pip3?|npm|apt|apt-get) install)(\s|$)/;
const REMOTE_URL = /\b(?!file:|local:)[a-z][a-z0-9+]*:\/\/(?!localhost|127\.0\.0\.1|0\.0\.0\.0)\w/;
const RETRIES = /\b(until|while)\s|--retry\b/;

/** Something that runs before the proxy is ready and shows that it uses the network. */
interface EarlyStart extends InjectedPods {
  readonly evidence: Span | undefined;
  readonly isLikely: boolean;
  readonly message: string;
  readonly strict?: Field | undefined;
}

export const sidecarStartupRace: Rule = {
  id: 'sidecar-startup-race',
  concerns: 'pods',
  *check({ prediction }, model) {
    const classic = withSidecars(prediction.pods).filter(({ sidecar }) => sidecar.isNative() !== 'yes');
    yield* buildReport(
      'init',
      classic.flatMap((each) => listInitStarts(each, each.group.runsToCompletion || prediction.isJob === true, model)),
    );
    yield* buildReport(
      'main',
      classic.flatMap((each) => findMainStart(each, model) ?? []),
    );
  },
};

function buildReport(about: 'init' | 'main', starts: readonly EarlyStart[]): Report[] {
  const isCertain = ({ isLikely, sidecar }: EarlyStart): boolean => isLikely && sidecar.isNative() === 'no';
  const worst = minBy(starts, (start) => Number(!isCertain(start)));
  if (!worst) return [];
  const { group, sidecar, evidence, message, strict } = worst;
  const name = getNameSpan(group.resource);
  const report: Report = {
    severity: isCertain(worst) ? 'warning' : 'info',
    message: sidecar.isNative() === 'no' ? message : `${message} ${UNLESS_NATIVE}`,
    at: about === 'init' ? (evidence ?? name) : name,
    about,
    related: [
      noteInjection(worst),
      ...makeNoteAt(evidence, 'This uses the network.'),
      ...makeNoteAt(strict?.span, 'This demands mutual TLS.'),
    ],
    fixes: () => suggestRemedies(starts, about === 'init' ? ['native', 'opt-out'] : ['hold', 'native']),
  };
  return [report];
}

/** Finds a main container that races the proxy. Only a pod that has to complete is at risk; others are restarted. */
function findMainStart(injected: InjectedPods, model: Model): EarlyStart | undefined {
  const { group, sidecar, mesh } = injected;
  if (!group.runsToCompletion || sidecar.isAwaited()) return undefined;
  const containers = group.containers.filter((container) => !isInitContainer(container));
  const inits = group.containers.filter(isInitContainer);
  const flow = listCalls(injected, model).find(({ evidence }) => !inits.some((init) => holds(init, evidence)));
  const evidence = containers.flatMap((container) => findNetworkUse(container) ?? [])[0]?.span ?? flow?.evidence;
  if (!evidence && sidecar.isNative() !== 'no') return undefined;
  const retries = containers.flatMap(readCommandLine).some((word) => RETRIES.test(word.text() ?? ''));
  return {
    ...injected,
    evidence,
    isLikely: evidence !== undefined && !retries,
    message: `The containers of ${describeResource(group.resource)} can start before their sidecar of ${mesh.name} is ready, so ${evidence ? 'their first connections fail' : 'any connection that they make at once fails'}.`,
  };
}

/**
 * The init containers that use the network before a classic sidecar starts. They have none, or one outside the mesh.
 * @param isJob If false, only a command shows a call, since a server's init containers often share its variables.
 */
function listInitStarts(injected: InjectedPods, isJob: boolean, model: Model): EarlyStart[] {
  const { group, sidecar } = injected;
  const start = (
    name: string,
    evidence: Span | undefined,
    isBypassed: boolean,
    strict: Field | undefined,
    advice = '',
  ): EarlyStart[] => {
    const isCutOff = isBypassed ? 'no' : sidecar.usesNodeAgent();
    if (isCutOff === 'no' && !strict) return [];
    const fault =
      strict && isCutOff !== 'yes'
        ? 'its destination demands mutual TLS and refuses it'
        : `with ${sidecar.nodeAgent}${isCutOff === 'yes' ? '' : ', if the cluster has it,'} its connections lead nowhere`;
    const message = `Init container "${name}" of ${describeResource(group.resource)} uses the network before the sidecar starts, and ${fault}, so the pods stay in Init. ${advice}`;
    return [
      { ...injected, evidence, strict, isLikely: isCutOff === 'yes' || strict !== undefined, message: message.trim() },
    ];
  };
  const written = group.containers
    .filter((container) => isInitContainer(container) && container.get('restartPolicy').text() !== 'Always')
    .flatMap((container) => {
      const words = readCommandLine(container);
      const places = isJob || words.some(runsClient) ? [container] : words;
      const calls = listCalls(injected, model).filter(({ evidence }) => places.some((place) => holds(place, evidence)));
      const evidence = calls[0]?.evidence ?? (isJob ? findNetworkUse(container) : words.find(runsClient))?.span;
      const strict = calls.flatMap((call) => findStrictMode(call) ?? [])[0];
      return evidence
        ? start(container.get('name').text() ?? '', evidence, sidecar.isBypassedBy(container), strict)
        : [];
    });
  const { waitingInit, template } = group;
  if (!waitingInit) return written;
  const isBypassed = sidecar.isBypassedBy(template.get('spec', 'containers', 0));
  const strict = injected.mesh.strictOn(waitingInit.port);
  return [...written, ...start(waitingInit.name, undefined, isBypassed, strict, waitingInit.advice)];
}

function listCalls({ group }: InjectedPods, model: Model): Flow[] {
  return model
    .listFlowsAt(group.resource)
    .filter(({ from, need }) => from === group && !need.isInferred && !['dns', 'mesh'].includes(need.kind));
}

function findStrictMode({ to, ports }: Flow): Field | undefined {
  const [[port] = []] = ports.ranges('TCP');
  return isPodGroup(to) && port !== undefined ? to.mesh?.strictOn(port) : undefined;
}

function findNetworkUse(container: Field): Field | undefined {
  return (
    listSettings(container).find((field) => REMOTE_URL.test(field.text() ?? '')) ??
    readCommandLine(container).find(runsClient)
  );
}

function runsClient(word: Field): boolean {
  return CLIENT.test(withoutLocalCalls(word.text() ?? ''));
}

function withoutLocalCalls(script: string): string {
  return script
    .split(/[\n;&|]/)
    .filter((command) => !/localhost|127\.0\.0\.1/.test(command))
    .join(';');
}

function holds({ node }: Field, { file, start }: Span): boolean {
  return node?.file === file && node.start <= start && start < node.end;
}
