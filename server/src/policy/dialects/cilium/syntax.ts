import { NAMESPACE_NAME_LABEL } from '../../../kubernetes/labels';
import { ACCOUNT_NAME } from '../../condition';
import type { DialectSyntax, Storage } from '../../syntax';
import { ACCOUNT_KEY, IGNORED_LABEL, NAMESPACE_KEY, NAMESPACE_LABELS, splitKey } from './keys';

export const syntax: DialectSyntax = {
  ownKeys: [
    { key: NAMESPACE_KEY, in: 'pod', detail: 'the namespace of the pod' },
    { key: ACCOUNT_KEY, in: 'pod', detail: 'the service account of the pod' },
  ],
  ignoredKeys: IGNORED_LABEL,
  resolveKey(written, holder) {
    const { key } = splitKey(written);
    if (key === NAMESPACE_KEY) return { of: 'namespace', key: NAMESPACE_NAME_LABEL };
    if (key === ACCOUNT_KEY) return { of: 'account', key: ACCOUNT_NAME };
    return key.startsWith(NAMESPACE_LABELS)
      ? { of: 'namespace', key: key.slice(NAMESPACE_LABELS.length) }
      : { of: holder, key };
  },
  portForm: 'text',
};

export const storage: Storage = {
  isImplied: (key, value) => (key === 'protocol' && value === 'ANY') || (key === 'family' && value === 'IPv4'),
  isUnordered: true,
};
