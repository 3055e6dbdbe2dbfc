import { expect, test } from 'vitest';
import { withoutCredentials } from '../../../server/src/traffic/hosts/named-hosts';
import { hideUrlCredentials } from '../../../server/src/util/url-credentials';

/** What stands between « and » is to be hidden. */
test.each([
  'pip install git+https://«ghp_a1»@github.com/org/repo.git@v1',
  '"https://«user:p@ss»@git.example/a.git//b?ref=v1&private_token=«abc»" is remote',
  'postgres://«ml:a/b#c?d»@db:5432/ml',
  'postgres://«me@example.com:pw»@db/ml',
  'redis://«:1234»@cache:6379/0, redis://«:two»@other',
  '{"url":"https:\\/\\/«a:b»@host\\/"}',
  'jdbc:sqlserver://db;user=ml;Password=«{a;b}»;encrypt=true',
  'jdbc:oracle:thin:ml/«pw»@db:1521/x',
  'https://s3.example/a?X-Amz-Signature=«ab12»&X-Amz-Expires=60',
  'https://a.example/#access_token=«x»',
  'https://a.example/?t=«0123456789abcdef0123456789»',
  'ml:«pw»@tcp(db:3306)/ml',
  'git::«token»@github.com/org/repo',
  'ssh://git@github.com/org/repo?ref=0123456789abcdef0123456789abcdef01234567',
  'git::git@github.com:org/repo.git',
  'https://git.example:8443/org/repo@v1',
  'oci://registry.example/ray:2.9@sha256:abc and image: ray:2.9@sha256:abc',
  'abfss://data@account.dfs.core.windows.net/a',
  '["http://a:80","me@example.com"]',
  'Write to me@example.com about app=api, key=value and pod:ml:app=api.',
])('%s', (marked) => {
  expect(hideUrlCredentials(marked.replace(/[«»]/g, ''))).toBe(marked.replace(/«.*?»/g, '***'));
});

test('takes linear time on near misses', () => {
  for (const piece of ['a://b:', 'a:', 'a', '?a', '@', ' a', '&a=1a']) {
    const text = `@=${piece.repeat(100_000 / piece.length)}`;
    const start = performance.now();
    hideUrlCredentials(text);
    expect(performance.now() - start, piece).toBeLessThan(3000);
  }
});

test.each([
  ['https://u:1234/rest@db.example.com/x', 'https://***@db.example.com/x'],
  ['amqp://u:p@ss.x/y@mq.example.com', 'amqp://***@mq.example.com'],
  ['smtp://me@corp.com:pa/ss@smtp.example.com:587', 'smtp://***@smtp.example.com:587'],
  ['host=db user=u password=hunter2 dbname=x', 'host=db user=u password=*** dbname=x'],
  ['https://hooks.slack.com/services/T0/B0/token', 'https://hooks.slack.com/services/***'],
])('hides the whole of an odd password in %s', (text, shown) => {
  expect(hideUrlCredentials(text)).toBe(shown);
});

test.each([
  ['postgres://first.last:12/ab@db.example.com/x', 'postgres://db.example.com/x'],
  ['s3://KEY:pa/ss@bucket/key', 's3://bucket/key'],
  ['https://git.example.com:8443/org/repo@v1', 'https://git.example.com:8443/org/repo@v1'],
])('takes no part of a credential in %s for the host', (url, kept) => {
  expect(withoutCredentials(url)).toBe(kept);
});
