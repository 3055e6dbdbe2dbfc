/** The forms of names in Kubernetes. Lengths are checked first, which keeps the expressions' input short. */
import type { TextFormat } from './shapes';

const DNS_LABEL = /^[a-z\d](?:[-a-z\d]*[a-z\d])?$/;
const DNS_SUBDOMAIN = /^[a-z\d](?:[-a-z\d]*[a-z\d])?(?:\.[a-z\d](?:[-a-z\d]*[a-z\d])?)*$/;
const LABEL_TEXT = /^[a-z\d](?:[-\w.]*[a-z\d])?$/i;

export const dnsLabel: TextFormat = (text) =>
  checkLength(text, 63) ??
  (DNS_LABEL.test(text) ? undefined : 'must be lower-case letters and digits, with "-" only between them');

export const dnsSubdomain: TextFormat = (text) =>
  checkLength(text, 253) ??
  (DNS_SUBDOMAIN.test(text) ? undefined : 'must be lower-case letters and digits, with "-" or "." only between them');

export const labelValue: TextFormat = (text) =>
  checkLength(text, 63) ??
  (text === '' || LABEL_TEXT.test(text)
    ? undefined
    : 'must be letters and digits, with "-", "_" or "." only between them');

/** A label key: a name, after an optional DNS prefix and a slash. */
export const qualifiedName: TextFormat = (text) => {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  if (name.includes('/')) return 'has more than one "/"';
  if (name === '') return 'has no name';
  const prefixFault = slash === -1 ? undefined : dnsSubdomain(text.slice(0, slash));
  if (prefixFault) return `has a prefix that ${prefixFault}`;
  const fault = labelValue(name);
  return fault && slash !== -1 ? `has a name that ${fault}` : fault;
};

export const portName: TextFormat = (text) => {
  const fault = checkLength(text, 15) ?? dnsLabel(text);
  if (fault) return `is a port name, which ${fault}`;
  if (text.includes('--')) return 'is a port name, which must not contain "--"';
  return /[a-z]/.test(text) ? undefined : 'is text, so it is read as a port name, which needs a letter';
};

/** Makes a format accept the empty text, for a field where that means "not set". */
export function unlessEmpty(format: TextFormat): TextFormat {
  return (text) => (text === '' ? undefined : format(text));
}

function checkLength(text: string, most: number): string | undefined {
  return text.length > most ? `is longer than ${most} characters` : undefined;
}
