/** The certificate authorities for a kubeconfig that names none. Go finds the system's, and Node by itself does not. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { unique } from '../../util/collections';
import { listCertificates } from './pem';

/** Where Debian, Red Hat, SUSE and Alpine keep their authorities. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** Node reads the keychain of macOS and the store of Windows from 22.15 on. */
const stores = tls as { getCACertificates?: (store: 'system') => string[] };

export function canReadSystemRoots(): boolean {
  return stores.getCACertificates !== undefined || !['darwin', 'win32'].includes(process.platform);
}

/** Lists the system's authorities together with Node's own, since a list that is given to Node replaces those. */
export function listSystemRoots({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const bundle = SSL_CERT_FILE ? SSL_CERT_FILE : BUNDLES.find(existsSync);
  const folders = SSL_CERT_DIR ? SSL_CERT_DIR.split(path.delimiter) : FOLDERS;
  const files = [bundle ?? [], folders.flatMap(listFilesIn), NODE_EXTRA_CA_CERTS ?? []].flat();
  return unique([
    ...files.flatMap(readCertificates),
    ...(stores.getCACertificates?.('system') ?? []),
    ...tls.rootCertificates,
  ]);
}

function listFilesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => path.join(folder, name));
  } catch {
    return [];
  }
}

/** As in Go, what is missing, unreadable or no certificate is passed over. */
function readCertificates(file: string): string[] {
  try {
    return listCertificates(readFileSync(file, 'utf8'));
  } catch {
    return [];
  }
}
