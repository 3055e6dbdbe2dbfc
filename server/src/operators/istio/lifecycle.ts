/** How a pod's own containers wait for a classic sidecar and stop it. */
import type { Field } from '../../manifests/field';
import {
  findFlag,
  isInitContainer,
  isSwitchedOn,
  listSettings,
  readCommandLine,
  runsUnknownCommand,
} from '../../model/containers';
import type { PodGroup } from '../../model/endpoints';
import type { Shutdown } from '../../model/mesh';
import { listMountedFiles, type Objects } from '../../model/objects';
import { isProxy } from './enrolment';

const WAITS = /:15020\/healthz\/ready|(localhost|127\.0\.0\.1)[: ]15021|:15000\/(ready|server_info)|pilot-agent\s+wait/;
const STOPS = /quitquitquit|\b(pkill|killall|pidof|pgrep)\b[^\n;]{0,80}(envoy|pilot-agent)/;
const POSTS = /post|\s(-[a-z]*d|--data\S*)[\s='"]/i;
/** Programs that wait for the proxy, run the real command, and then stop the proxy. */
const SUPERVISOR = /(^|[/\s])(scuttle|envoy-preflight|envoy-sidecar-helper)(\s|$)|\s--istio-enabled(=true)?(\s|;|$)/;

export function waitsForProxy(group: PodGroup, objects: Objects): boolean {
  return mayBeSupervised(group) || listScripts(group, objects).some((script) => WAITS.test(script.text() ?? ''));
}

export function getShutdown(group: PodGroup, objects: Objects): Shutdown {
  if (mayBeSupervised(group)) return { when: 'always' };
  const attempts = listScripts(group, objects)
    .filter((field) => STOPS.test(field.text() ?? ''))
    .map((field): Shutdown => ({ when: judgeScript(field.text() ?? ''), field }));
  // A container that is restarted after a failure still needs the proxy.
  const enough = restartsOnFailure(group) ? ['always', 'on-success'] : ['always'];
  if (attempts.some(({ when }) => enough.includes(when))) return { when: 'always' };
  return attempts.find(({ when }) => when === 'on-success') ?? attempts[0] ?? { when: 'never' };
}

export function restartsOnFailure({ template }: PodGroup): boolean {
  return template.get('spec', 'restartPolicy').text() === 'OnFailure';
}

function judgeScript(script: string): Shutdown['when'] {
  const commands = script.replace(/(\\|(?<=&&)[ \t]*)\n/g, ' ').split(/(?=&&|\|\||;|\n)/);
  const isGet = (call: string): boolean => /\b(curl|wget)\s/.test(call) && !POSTS.test(call);
  const accepted = commands.filter((command) => STOPS.test(command) && !isGet(command));
  if (accepted.length === 0) return 'refused';
  return !/\btrap\b/.test(script) && accepted.every((call) => call.startsWith('&&')) ? 'on-success' : 'always';
}

function mayBeSupervised(group: PodGroup): boolean {
  return listOwnContainers(group).some((container) => {
    const words = readCommandLine(container);
    const texts = [
      container
        .get('image')
        .text()
        ?.replace(/[:@][^/]*$/, ''),
      ...words.map((word) => word.text()),
    ];
    return (
      runsUnknownCommand(container) ||
      isSwitchedOn(findFlag(words, 'istio-enabled')) !== 'no' ||
      texts.some((text = '') => SUPERVISOR.test(text)) ||
      ['ISTIO_QUIT_API', 'ENVOY_ADMIN_API'].some((name) => container.get('env').named(name))
    );
  });
}

/** The commands, variables and mounted files of a group. `preStop` is left out: it does not run when the work ends. */
function listScripts(group: PodGroup, objects: Objects): Field[] {
  return [
    ...listOwnContainers(group).flatMap(listSettings),
    ...listMountedFiles(group.template, group.resource, objects),
  ];
}

export function listOwnContainers({ containers }: PodGroup): Field[] {
  return containers.filter((container) => !isInitContainer(container) && !isProxy(container));
}
