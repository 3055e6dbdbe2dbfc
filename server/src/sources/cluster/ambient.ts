/** What kubectl takes from its surroundings where a kubeconfig is silent: a pod's account, and a default server. */
import { accessSync, constants, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';

const ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface PodAccount {
  readonly server: string;
  readonly tokenFile: string;
  /** Undefined leaves trust to the system's authorities. */
  readonly authorityFile: string | undefined;
  readonly namespace: string | undefined;
}

/** The account of the pod that JobNet runs in. */
export function findPodAccount(): PodAccount | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE: namespace = '' } = process.env;
  if (!host || !port) return undefined;
  const [tokenFile, authorityFile, namespaceFile] = ['token', 'ca.crt', 'namespace'].map(findAccountFile);
  if (!tokenFile) return undefined;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    tokenFile,
    authorityFile,
    namespace: namespace || (namespaceFile && readFileSync(namespaceFile, 'utf8').trim()),
  };
}

/** @returns The address, and what a message calls it. */
export function getDefaultServer(): { server: string; source: string } {
  const { KUBERNETES_MASTER: server } = process.env;
  return server
    ? { server, source: 'KUBERNETES_MASTER' }
    : { server: 'http://localhost:8080', source: "kubectl's default" };
}

/** Whether the surroundings name a server, so that reaching it is more than a guess. */
export function hasAmbientServer(pod: PodAccount | undefined): boolean {
  return !!process.env.KUBERNETES_MASTER || pod !== undefined;
}

/** A file that only another user of the pod may read is of no use. */
function findAccountFile(name: string): string | undefined {
  const file = `${ACCOUNT_FOLDER}/${name}`;
  try {
    accessSync(file, constants.R_OK);
    return file;
  } catch {
    return undefined;
  }
}
