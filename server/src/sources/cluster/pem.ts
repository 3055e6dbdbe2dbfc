/** Reads certificates and keys as leniently as Go does, and writes them anew for OpenSSL, which is stricter. */
import { createPrivateKey } from 'node:crypto';

const BLOCK = /-----BEGIN ([A-Z\d ]+)-----([^-]+)-----END \1-----/g;
const KEY_ENCODINGS = ['pkcs8', 'pkcs1', 'sec1'] as const;

/** OpenSSL's trust settings for "may vouch for servers", in DER: a list that holds the object id of serverAuth. */
const TRUSTED_FOR_SERVERS = Buffer.from('300c300a06082b06010505070301', 'hex');

export function listCertificates(text: string): string[] {
  return decodeBlocks(text, /^CERTIFICATE$/).map((der) => encodeBlock('CERTIFICATE', der));
}

/** The certificates of a text, marked so that OpenSSL ends a chain at each of them, even at one that is not a root. */
export function listTrustAnchors(text: string): string[] {
  return decodeBlocks(text, /^CERTIFICATE$/).map((der) =>
    encodeBlock('TRUSTED CERTIFICATE', Buffer.concat([der, TRUSTED_FOR_SERVERS])),
  );
}

/** The first key of a text. Go tries each encoding whatever the label says, so some programs write the wrong label. */
export function findPrivateKey(text: string): string | undefined {
  const [key = ''] = decodeBlocks(text, /PRIVATE KEY$/);
  for (const type of KEY_ENCODINGS) {
    try {
      return createPrivateKey({ key, type, format: 'der' }).export({ type: 'pkcs8', format: 'pem' }).toString();
    } catch {
      continue;
    }
  }
  return undefined;
}

function decodeBlocks(text: string, wanted: RegExp): Buffer[] {
  return Array.from(text.matchAll(BLOCK)).flatMap(([, label = '', body = '']) =>
    wanted.test(label) ? [Buffer.from(body, 'base64')] : [],
  );
}

function encodeBlock(label: string, der: Buffer): string {
  return `-----BEGIN ${label}-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}
