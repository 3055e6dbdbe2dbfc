/** Wraps the commands of a pod so that they wait for a classic sidecar, and stop it when the work ends. */
import { appendItem, setField, type Fix } from '../../manifests/edits/edit';
import type { Field } from '../../manifests/field';
import type { PodGroup } from '../../model/endpoints';
import { isProxy } from './enrolment';
import { listOwnContainers, restartsOnFailure } from './lifecycle';

const READY_URL = 'http://127.0.0.1:15021/healthz/ready';
const QUIT = 'curl -fsS -o /dev/null -X POST http://127.0.0.1:15020/quitquitquit';

/** The volume in which each of several containers notes that it is done. */
const SHARED = { name: 'wait-and-quit', mountPath: '/wait-and-quit' };

/**
 * The fix that wraps a group's commands. Undefined unless the template spells out each one, and nothing overrides it.
 */
export function suggestWrappingCommands(group: PodGroup): Fix | undefined {
  const spec = group.template.get('spec');
  const containers = spec
    .get('containers')
    .items()
    .filter((container) => !isProxy(container));
  const commands = listOwnContainers(group).filter((container) => container.get('command').exists);
  const isWrittenOut = containers.every((container) => container.get('command').items().length > 0);
  if (containers.length === 0 || !isWrittenOut || commands.length > containers.length) return undefined;

  const sharing = [
    appendItem(spec.get('volumes'), { name: SHARED.name, emptyDir: {} }),
    ...containers.map((container) => appendItem(container.get('volumeMounts'), SHARED)),
  ];
  const wrapped = containers.map((container, at) => {
    const command = container.get('command');
    const script = writeWaitAndQuitScript(writeFinishingScript(at, containers), restartsOnFailure(group));
    // The command follows as arguments of the script, so the shell never parses it.
    return setField(command, ['sh', '-c', script, 'wait-and-quit', ...command.texts()]);
  });
  return {
    title: 'Wrap the command to wait for the proxy and stop it, keeping the exit code (needs sh and curl)',
    edits: containers.length > 1 ? [...wrapped, ...sharing] : wrapped,
  };
}

/** The script that ends a container's work. Only the last to finish stops the proxy, or it would cut the others off. */
function writeFinishingScript(at: number, containers: readonly Field[]): string {
  if (containers.length === 1) return QUIT;
  const allDone = containers.map((_, each) => `[ -e ${SHARED.mountPath}/${each} ]`).join(' && ');
  return `{ : >${SHARED.mountPath}/${at}; if ${allDone}; then ${QUIT}; fi; }`;
}

/** The script that wraps a command. It must hold no `$(` and no `$$`, which Kubernetes would expand. */
function writeWaitAndQuitScript(finish: string, isRetried: boolean): string {
  return [
    'command -v curl >/dev/null || { echo "curl is needed to reach the Istio proxy" >&2; exit 127; }',
    `until curl -fs -o /dev/null ${READY_URL}; do sleep 1; done`,
    '"$@" &',
    'child=$!',
    // As the first process of the container, the shell would otherwise swallow the signal to stop.
    `trap 'kill $child; wait $child; exit $?' TERM`,
    'wait $child',
    'code=$?',
    isRetried ? `[ $code -ne 0 ] || ${finish}` : finish,
    'exit $code\n',
  ].join('\n');
}
