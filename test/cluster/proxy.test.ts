import { expect, test } from 'vitest';
import { chooseProxy } from '../../server/src/sources/cluster/proxy';

test.each([
  ['*', 'api.corp.test', true],
  ['corp.test', 'corp.test', true],
  ['other.test, CORP.test', 'api.corp.test', true],
  ['corp.test', 'mycorp.test', false],
  ['.corp.test', 'corp.test', false],
  ['*.corp.test', 'api.corp.test', true],
  ['corp.test:443', 'corp.test', true],
  ['corp.test:443', 'corp.test:6443', false],
  ['192.0.2.0/24', '192.0.2.7:6443', true],
  ['192.0.2.0/30', '192.0.2.7', false],
  ['192.0.2.0/99', '192.0.2.7', false],
  ['2.7', '192.0.2.7', false],
  ['2001:db8::/32', '[2001:db8::1]', true],
  ['[2001:db8::1]:6443', '[2001:db8::1]:6443', true],
  ['', 'localhost', true],
  ['', '[::1]', true],
  [',', 'corp.test', false],
])('with NO_PROXY=%s, whether %s is reached directly is %s', (NO_PROXY, host, isDirect) => {
  const proxy = chooseProxy(new URL(`https://${host}`), '', { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy?.origin).toBe(isDirect ? undefined : 'http://proxy.test:3128');
});

test('HTTP_PROXY and ALL_PROXY do not apply to a server with TLS', () => {
  const env = { HTTP_PROXY: 'proxy.test', ALL_PROXY: 'proxy.test' };
  expect(chooseProxy(new URL('https://corp.test'), '', env)).toBeUndefined();
});

test('a proxy of another kind is named by its source, since its address may hold a password', () => {
  expect(() => chooseProxy(new URL('https://corp.test'), '', { HTTPS_PROXY: 'ftp://jo:secret@proxy.test' })).toThrow(
    /^HTTPS_PROXY is not the address of an HTTP, HTTPS or SOCKS5 proxy$/,
  );
});
