import { execFileSync } from 'node:child_process';
import { temporaryFolder } from './folder';

export interface Certificate {
  cert: string;
  key: string;
}

/**
 * A certificate from `openssl`, for a server, a client or an authority.
 * @param names As in `IP:127.0.0.1` or `DNS:cluster.test`.
 * @param issuer Signs it. With none, it is its own authority.
 */
export function createCertificate(subject: string, names = ['IP:127.0.0.1'], issuer?: Certificate): Certificate {
  const options = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout -'.split(' ');
  const identity = ['-subj', `/CN=${subject}`, '-addext', `subjectAltName=${names.join(',')}`];
  const signing = issuer ? ['-CA', 'cert', '-CAkey', 'key'] : [];
  const cwd = issuer && temporaryFolder({ ...issuer });
  const printed = execFileSync('openssl', [...options, ...identity, ...signing], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  });
  const [key, cert] = printed.split(/(?=-----BEGIN CERTIFICATE)/);
  return { cert, key };
}

/** As the `-data` fields of a kubeconfig hold it. */
export function toBase64(text: string) {
  return Buffer.from(text).toString('base64');
}
