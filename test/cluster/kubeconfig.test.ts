/** Each form of kubeconfig, tried with JobNet and with kubectl. The server must see the same from both. */
import { execFile } from 'node:child_process';
import { createPrivateKey } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { createCertificate, toBase64, type Certificate } from '../support/certificates';
import { CLI } from '../support/cli';
import { temporaryFolder } from '../support/folder';
import { deviceCodeUser, EXEC_VERSION, startMockCluster, TOKEN, writeKubeconfig } from '../support/mock-cluster';
import { startHttpProxy, startSocksProxy } from '../support/mock-proxy';
import { describeWithPrograms } from '../support/programs';

const BEARER = { authorization: [`Bearer ${TOKEN}`] };
/** No resolver knows this name, so only a proxy can lead to it. */
const NAME = 'cluster.test';
const MANY_USERS = Array.from({ length: 1000 }, (_, at) => ({ name: `u${at}`, user: { token: 'x'.repeat(9000) } }));

describeWithPrograms('a kubeconfig in JobNet', ['openssl', 'kubectl'], () => {
  testForms(process.execPath, [CLI, 'compare', '.']);
});

describeWithPrograms('a kubeconfig in kubectl', ['openssl', 'kubectl'], ({ kubectl }) => {
  testForms(kubectl, ['get', '--raw', '/apis']);
});

function testForms(client: string, args: string[]) {
  async function start({ tls = true, names = ['IP:127.0.0.1'], issuer = undefined as Certificate | undefined } = {}) {
    const [folder, certificate] = [temporaryFolder(), createCertificate('server', names, issuer)];
    const kubeconfig = path.join(folder, 'kubeconfig');
    const mock = await startMockCluster(kubeconfig, [], tls ? certificate : undefined);
    onTestFinished(() => mock.stop());
    const write = (name: string, text: string | Buffer) => {
      writeFileSync(path.join(folder, name), text, { mode: 0o700 });
      return path.join(folder, name);
    };
    const run = (env: object = {}) =>
      promisify(execFile)(client, args, {
        cwd: temporaryFolder({ 'ml.yaml': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'ml' } } }),
        env: { PATH: process.env.PATH, HOME: folder, KUBECONFIG: kubeconfig, ...env },
      });
    /** Runs the client, and gives all that its last call said about who it is. */
    const identify = async (env?: object) => {
      await run(env);
      const { headers, subject } = mock.calls.at(-1)!;
      const telling = Object.entries(headers).filter(([name]) => /^(authorization|impersonate)/.test(name));
      return { ...Object.fromEntries(telling), subject };
    };
    /** A login program beside the kubeconfig, which saves what it is told as `login.told`. */
    const loginProgram = (status: object, fields: object = {}) => {
      write('login.json', JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status }));
      write('login', '#!/bin/sh\necho "[$KUBERNETES_EXEC_INFO, \\"$1 $TEAM\\"]" >> "$0.told"; /bin/cat "$0.json"');
      return { exec: { apiVersion: EXEC_VERSION, interactiveMode: 'Never', command: './login', ...fields } };
    };
    const told = () => JSON.parse(readFileSync(path.join(folder, 'login.told'), 'utf8'));
    return { mock, folder, kubeconfig, certificate, write, run, identify, loginProgram, told };
  }

  test('a tokenFile is found beside the kubeconfig, and wins over a token while it can be read', async () => {
    const { mock, write, identify } = await start();
    write('token', `${TOKEN}\n`);
    for (const user of [
      { tokenFile: 'token' },
      { tokenFile: 'token', token: 'old' },
      { tokenFile: 'x', token: TOKEN },
    ]) {
      mock.logInAs(user);
      expect(await identify()).toEqual(BEARER);
    }
  });

  test('a token need not be ASCII, and its path may go up from a symbolic link', async () => {
    const { mock, folder, identify } = await start();
    symlinkSync(
      path.join(temporaryFolder({ token: 'zoë-日本', 'inner/notes': 'Hi' }), 'inner'),
      path.join(folder, 'link'),
    );
    mock.logInAs({ tokenFile: `${folder}/link/../token` });
    expect(await identify()).toEqual({ authorization: [Buffer.from('Bearer zoë-日本').toString('latin1')] });
  });

  test('a client certificate is a file or data', async () => {
    const { mock, write, identify } = await start();
    const { cert, key } = createCertificate('jo');
    write('jo.crt', cert);
    mock.logInAs({ 'client-certificate': 'jo.crt', 'client-key-data': toBase64(key) });
    expect(await identify()).toEqual({ subject: 'jo' });
  });

  test('a password is sent as basic authentication', async () => {
    const { mock, identify } = await start();
    mock.logInAs({ username: 'jo', password: 'pä:ss' });
    expect(await identify()).toEqual({ authorization: [`Basic ${toBase64('jo:pä:ss')}`] });
  });

  test('the id-token of the oidc provider is sent', async () => {
    const { mock, identify } = await start();
    const token = `e30.${Buffer.from('{"exp":99999999999}').toString('base64url')}.x`;
    const config = { 'id-token': token, 'client-id': 'test', 'idp-issuer-url': mock.server };
    mock.logInAs({ 'auth-provider': { name: 'oidc', config } });
    expect(await identify()).toEqual({ authorization: [`Bearer ${token}`] });
  });

  test('an expired id-token is renewed once, and the new refresh token is saved', async () => {
    const { mock, kubeconfig, certificate, run, identify } = await start();
    const [expired, fresh] = [1, 99999999999].map(
      (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`,
    );
    const config = {
      'id-token': expired,
      'refresh-token': 'first',
      'client-id': 'test',
      'idp-issuer-url': mock.server,
      'idp-certificate-authority-data': toBase64(certificate.cert),
    };
    mock.logInAs({ 'auth-provider': { name: 'oidc', config } });
    await expect(run()).rejects.toThrow(/did not renew|oidc/);

    const answers: Record<string, object> = {
      '/.well-known/openid-configuration': { token_endpoint: `${mock.server}/token` },
      '/token': { access_token: 'unused', id_token: fresh, refresh_token: 'second' },
    };
    mock.intercept = ({ url }) => answers[url.pathname] && { body: answers[url.pathname] };
    expect(await identify()).toEqual({ authorization: [`Bearer ${fresh}`] });
    expect(mock.calls.filter(({ url }) => url.pathname === '/token')).toHaveLength(1);
    expect(readFileSync(kubeconfig, 'utf8')).toContain('refresh-token: second');
  });

  test('impersonation has a user, a uid, groups and extras', async () => {
    const { mock, identify } = await start();
    const extra = { 'team.test/scopes': ['view', 'edit'] };
    mock.logInAs({ token: TOKEN, as: 'zoë', 'as-uid': '7', 'as-groups': ['ml', 'a, b'], 'as-user-extra': extra });
    expect(await identify()).toEqual({
      ...BEARER,
      'impersonate-user': [Buffer.from('zoë').toString('latin1')],
      'impersonate-uid': ['7'],
      'impersonate-group': ['ml', 'a, b'],
      'impersonate-extra-team.test%2fscopes': ['view', 'edit'],
    });
  });

  test('groups without a user are refused', async () => {
    const { mock, run } = await start();
    mock.logInAs({ token: TOKEN, 'as-groups': ['ml'] });
    await expect(run()).rejects.toThrow(/groups .* a user/);
    expect(mock.calls).toEqual([]);
  });

  test('a login program runs once, with its arguments and variables', async () => {
    const { mock, identify, loginProgram, told } = await start();
    mock.logInAs(loginProgram({ token: TOKEN }, { args: ['get'], env: [{ name: 'TEAM', value: 'ml' }] }));
    expect(await identify()).toEqual(BEARER);
    const request = { apiVersion: EXEC_VERSION, kind: 'ExecCredential', spec: { interactive: false } };
    expect(told()).toEqual([request, 'get ml']);
  });

  test('provideClusterInfo tells a login program about the cluster', async () => {
    const { mock, certificate, write, identify, loginProgram, told } = await start({ names: [`DNS:${NAME}`] });
    mock.logInAs(loginProgram({ token: TOKEN }, { provideClusterInfo: true }), {
      'certificate-authority-data': null,
      'certificate-authority': write('ca.crt', certificate.cert),
      'tls-server-name': NAME,
      extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'ml' } }],
    });
    expect(await identify()).toEqual(BEARER);
    expect(told()[0].spec.cluster).toEqual({
      server: mock.server,
      'tls-server-name': NAME,
      'certificate-authority-data': toBase64(certificate.cert),
      config: { audience: 'ml' },
    });
  });

  test('a login program can give a certificate, and is not run beside a token', async () => {
    const { mock, identify, loginProgram } = await start();
    const { cert, key } = createCertificate('jo');
    const user = loginProgram({ clientCertificateData: cert, clientKeyData: key });
    mock.logInAs(user);
    expect(await identify()).toEqual({ subject: 'jo' });
    mock.logInAs({ ...user, token: TOKEN });
    expect(await identify()).toEqual(BEARER);
  });

  test("a login program is found on the caller's PATH, whatever PATH it is given", async () => {
    const { mock, folder, write, identify, loginProgram } = await start();
    write('team-login', `#!/bin/sh\nexec '${folder}/login'`);
    mock.logInAs(loginProgram({ token: TOKEN }, { command: 'team-login', env: [{ name: 'PATH', value: '/missing' }] }));
    expect(await identify({ PATH: `${folder}:${process.env.PATH}` })).toEqual(BEARER);
  });

  test('a login program may print YAML', async () => {
    const { mock, write, identify, loginProgram } = await start();
    mock.logInAs(loginProgram({}));
    const status = { token: TOKEN, expirationTimestamp: '2999-01-01T00:00:00Z' };
    write('login.json', stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status }));
    expect(await identify()).toEqual(BEARER);
  });

  test('with no terminal, a login program reads no input, and one that insists on a terminal is not run', async () => {
    const { mock, write, run, identify, loginProgram, told } = await start();
    mock.logInAs(loginProgram({ token: TOKEN }, { interactiveMode: 'Always' }));
    await expect(run()).rejects.toThrow(/a terminal/);
    expect(told).toThrow('ENOENT');
    mock.logInAs(loginProgram({ token: TOKEN }, { interactiveMode: 'IfAvailable' }));
    write('login', '#!/bin/sh\nread -r code || cat "$0.json"');
    expect(await identify()).toEqual(BEARER);
  });

  test('a device code is shown while its program waits', async () => {
    const { mock, folder, write, run } = await start();
    mock.logInAs(deviceCodeUser(path.join(folder, 'approval')));
    const running = run();
    running.child.stderr!.on('data', (text) => String(text).includes('ABCD-1234') && write('approval', ''));
    expect((await running).stderr).toContain('open https://login.test/device and enter the code ABCD-1234.\n');
    expect(mock.calls.at(-1)!.headers).toMatchObject(BEARER);
  });

  test.each(['http://', ''])(
    'a server at %s127.0.0.1 is reached without TLS, and gets no credentials',
    async (scheme) => {
      const { mock, certificate, identify } = await start({ tls: false });
      const cluster = {
        server: `${scheme}127.0.0.1:${mock.port}`,
        'certificate-authority-data': toBase64(certificate.cert),
      };
      mock.logInAs({ token: TOKEN, as: 'jo' }, cluster);
      expect(await identify()).toEqual({ 'impersonate-user': ['jo'] });
    },
  );

  test('a certificate of another authority or name is refused, unless the kubeconfig says not to check', async () => {
    const { mock, run, identify } = await start();
    const other = toBase64(createCertificate('other').cert);
    for (const cluster of [{ 'certificate-authority-data': other }, { 'tls-server-name': NAME }]) {
      mock.logInAs({ token: TOKEN }, cluster);
      await expect(run()).rejects.toThrow(/cert/i);
    }
    expect(mock.calls).toEqual([]);
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': null, 'insecure-skip-tls-verify': true });
    expect(await identify()).toEqual(BEARER);
  });

  test("with no authority in the kubeconfig, the system's are trusted", async () => {
    const issuer = createCertificate('authority');
    const { mock, write, run, identify } = await start({ issuer });
    const SSL_CERT_FILE = write('roots.pem', `# Ours\n${createCertificate('other').cert}${issuer.cert}`);
    const SSL_CERT_DIR = ['/missing', temporaryFolder({ 'ours.crt': issuer.cert, 'old/notes': 'Hi' })].join(':');
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': null });
    await expect(run()).rejects.toThrow(/unknown authority|UNABLE_TO_|SELF_SIGNED/);
    expect(await identify({ SSL_CERT_FILE })).toEqual(BEARER);
    expect(await identify({ SSL_CERT_DIR })).toEqual(BEARER);
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': toBase64(createCertificate('other').cert) });
    await expect(run({ SSL_CERT_FILE })).rejects.toThrow(/unknown authority|UNABLE_TO_|SELF_SIGNED/);
  });

  test('the authority need not be a root', async () => {
    const issuer = createCertificate('intermediate', undefined, createCertificate('root'));
    const { mock, identify } = await start({ issuer });
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': toBase64(issuer.cert) });
    expect(await identify()).toEqual(BEARER);
  });

  test.each([
    ['IP:::1', '::1'],
    ['IP:::1', '[::1]'],
    ['IP:127.0.0.1', '::ffff:127.0.0.1'],
    ['IP:192.0.2.1', '192.0.2.1'],
    [`DNS:*.${NAME}`, `API.${NAME}.`],
  ])('a certificate for %s suits the name %s', async (certified, name) => {
    const { mock, identify } = await start({ names: [certified] });
    mock.logInAs({ token: TOKEN }, { 'tls-server-name': name });
    expect(await identify()).toEqual(BEARER);
  });

  test('an IPv6 address may have a zone, which is not sent to the server', async () => {
    const { mock, identify } = await start();
    const server = `https://[::ffff:7f00:1%251]:${mock.port}`;
    mock.logInAs({ token: TOKEN }, { server, 'tls-server-name': '127.0.0.1' });
    expect(await identify()).toEqual(BEARER);
    expect(mock.calls.at(-1)!.headers.host).toEqual([`[::ffff:7f00:1]:${mock.port}`]);
  });

  test('data may be a list of bytes', async () => {
    const { mock, certificate, identify } = await start();
    mock.logInAs({ token: TOKEN }, { 'certificate-authority-data': [...Buffer.from(certificate.cert)] });
    expect(await identify()).toEqual(BEARER);
  });

  test('one file may hold a key and its certificate, and data may be folded', async () => {
    const { mock, certificate, write, identify } = await start();
    const { cert, key } = createCertificate('jo');
    write('jo.pem', (key + cert).replaceAll('\n', '\r\n'));
    const cluster = { 'certificate-authority-data': toBase64(certificate.cert).replace(/.{64}/g, '$&\n') };
    mock.logInAs({ 'client-certificate': 'jo.pem', 'client-key': 'jo.pem' }, cluster);
    expect(await identify()).toEqual({ subject: 'jo' });
  });

  test('PEM may have blank lines, a damaged authority before the right one, and a key with the wrong label', async () => {
    const { mock, certificate, identify } = await start();
    const { cert, key } = createCertificate('jo');
    const spread = (pem: string) => toBase64(pem.replaceAll('\n', '\n\n'));
    const damaged = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
    const sec1 = createPrivateKey(key).export({ type: 'sec1', format: 'pem' }).toString();
    for (const mislabelled of [key.replaceAll('PRIVATE', 'RSA PRIVATE'), sec1.replaceAll('EC PRIVATE', 'PRIVATE')]) {
      const user = { 'client-certificate-data': spread(cert), 'client-key-data': spread(mislabelled) };
      mock.logInAs(user, { 'certificate-authority-data': spread(damaged + certificate.cert) });
      expect(await identify()).toEqual({ subject: 'jo' });
    }
  });

  test.each([
    ['jo:p%40ss', 'jo:p@ss'],
    [':p%E4ss', ':päss'],
  ])('the address of a server may have the login %s and a query', async (written, login) => {
    const { mock, identify } = await start();
    const server = `HTTPS://${written}@127.0.0.1:${mock.port}/?team=ml`;
    mock.logInAs({ token: TOKEN }, { server, 'disable-compression': true });
    expect(await identify()).toEqual({ authorization: [`Basic ${Buffer.from(login, 'latin1').toString('base64')}`] });
  });

  test('a server may redirect a reading', async () => {
    const { mock, identify } = await start();
    mock.intercept = ({ url }) => {
      if (url.searchParams.has('moved')) return undefined;
      url.searchParams.set('moved', 'yes');
      return { status: 302, headers: { Location: url.pathname + url.search } };
    };
    expect(await identify()).toEqual(BEARER);
    expect(mock.calls.at(-1)!.url.search).toContain('moved');
  });

  test.each([
    ['another with TLS', true],
    ['one with TLS, if it has none itself', false],
  ])('a server may redirect a reading to %s', async (_, tls) => {
    const { mock, certificate, write, run } = await start({ tls });
    const other = await startMockCluster(write('unused', ''), [], certificate);
    onTestFinished(() => other.stop());
    mock.intercept = ({ url }) => ({ status: 302, headers: { Location: other.server + url.pathname + url.search } });
    await run({ SSL_CERT_FILE: write('roots.pem', certificate.cert) });
    expect(other.calls.map(({ url }) => url.pathname)).toContain('/apis');
  });

  test.each<[string, (yaml: string, json: string) => string | Buffer]>([
    ['a byte order mark and CRLF', (yaml) => `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ['UTF-16', (yaml) => Buffer.from(`\uFEFF${yaml}`, 'utf16le')],
    ['JSON with tabs', (_, json) => JSON.stringify(JSON.parse(json), undefined, '\t')],
    ['a second document', (yaml) => `---\n${yaml}\n---\ncurrent-context: [`],
    ['a comment before its document', (yaml) => `# Staging\n---\n${yaml}`],
    ['braces in a text', (yaml) => `${yaml}notes: '{{ if .x }}'`],
    ['unknown and repeated fields', (yaml) => `current-context: old\ncolour: red\npreferences: {}\n${yaml}`],
    ['a merge key', (yaml) => `login: &login { token: ${TOKEN} }\n${yaml.replace(/token: .*/, '<<: *login')}`],
    ['9 MB of users', (yaml) => yaml.replace('users:\n', `$&${stringify(MANY_USERS)}`)],
    ['9 MB of users, as JSON', (_, json) => json.replace('"users":[', `$&${JSON.stringify(MANY_USERS).slice(1, -1)},`)],
    [
      'more tokens than a manifest may have',
      (yaml) =>
        yaml.replace(
          'users:\n',
          `$&${Array.from({ length: 50_000 }, (_, at) => `- name: u${at}\n  user:\n    token: t\n`).join('')}`,
        ),
    ],
    ['lone carriage returns', (yaml) => yaml.replaceAll('\n', '\r')],
    ['binary values', (yaml) => yaml.replace(/(?<=(?:token|data): ).*/g, (text) => `!!binary ${toBase64(text)}`)],
    ['a text that looks like a merge conflict', (yaml) => `${yaml}notes: "a\n=======\nb"`],
    ['many aliases', (yaml) => `one: &one 1\nall: [${'*one, '.repeat(200)}]\n${yaml}`],
    ['a list that is not indented', (yaml) => `${yaml}    as-groups: [\n]\nnotes: [\n"a",\n"b"\n]`],
    ['a quoted text that is not indented', (yaml) => `${yaml}notes: "a\nb"`],
    ['a comment with no space before it', (yaml) => `${yaml}notes: "a"#b`],
    ['a name that looks like a huge number', (yaml) => yaml.replaceAll('mock', '12e4567')],
    ['a name that looks like a date', (yaml) => yaml.replaceAll('mock', '2024-01-01')],
    ['"no" for false', (yaml) => yaml.replace('    server:', '    insecure-skip-tls-verify: No\n$&')],
  ])('a kubeconfig may have %s', async (_, rewrite) => {
    const { kubeconfig, write, identify } = await start();
    const json = readFileSync(kubeconfig, 'utf8');
    write('kubeconfig', rewrite(stringify(JSON.parse(json), { indentSeq: false, lineWidth: 0 }), json));
    expect(await identify()).toEqual(BEARER);
  });

  test('with no KUBECONFIG, the file is in the home folder, and its paths start there', async () => {
    const { mock, folder, kubeconfig, write, identify } = await start();
    write('token', TOKEN);
    mock.logInAs({ tokenFile: '../token' });
    mkdirSync(path.join(folder, '.kube'));
    renameSync(kubeconfig, path.join(folder, '.kube/config'));
    expect(await identify({ KUBECONFIG: '' })).toEqual(BEARER);
  });

  test('KUBECONFIG may list empty and missing files, and the first definition of a name wins', async () => {
    const { mock, folder, kubeconfig, write, identify } = await start();
    const blanks = [
      '',
      '# Nothing yet.\n',
      'apiVersion: v1\nkind: Config\nclusters: null\nusers:\ncurrent-context: ""',
    ];
    const user = write('user', `users: [{ name: mock, user: { token: ${TOKEN} } }]`);
    const later = path.join(folder, 'later');
    writeKubeconfig(later, { server: mock.server }, { later: { token: 'later' } });
    mock.logInAs({ token: 'old', as: 'jo' });
    const files = [...blanks.map((text, at) => write(`blank-${at}`, text)), '', devNull, `${user}.gone`];
    expect(await identify({ KUBECONFIG: [...files, user, kubeconfig, later].join(path.delimiter) })).toEqual(BEARER);
  });

  test.each(['HTTPS_PROXY', 'https_proxy'])('%s leads to a server, with its login', async (variable) => {
    const { mock, identify } = await start({ names: [`DNS:${NAME}`] });
    const proxy = await startHttpProxy(mock.port);
    mock.logInAs({ token: TOKEN }, { server: `https://${NAME}:6443` });
    expect(await identify({ [variable]: `jo:p%40ss@${proxy.host}`, NO_PROXY: 'other.test' })).toEqual(BEARER);
    expect(new Set(proxy.asked)).toEqual(new Set([`${NAME}:6443 Basic ${toBase64('jo:p@ss')}`]));
  });

  test('HTTP_PROXY leads to a server without TLS', async () => {
    const { mock, run } = await start({ tls: false });
    const proxy = await startHttpProxy(mock.port);
    mock.logInAs({}, { server: `http://${NAME}:8001` });
    await run({ HTTP_PROXY: `http://${proxy.host}` });
    expect(new Set(proxy.asked)).toEqual(new Set([`http://${NAME}:8001`]));
  });

  test('a server on loopback is reached directly, unless the kubeconfig has a proxy-url', async () => {
    const { mock, certificate, identify } = await start();
    const [ambient, named] = [await startHttpProxy(mock.port), await startHttpProxy(mock.port, certificate)];
    expect(await identify({ HTTPS_PROXY: ambient.host })).toEqual(BEARER);
    const { cert, key } = createCertificate('jo');
    const user = { 'client-certificate-data': toBase64(cert), 'client-key-data': toBase64(key) };
    mock.logInAs(user, { 'proxy-url': `https://${named.host}` });
    expect(await identify({ HTTPS_PROXY: ambient.host, NO_PROXY: '*' })).toEqual({ subject: 'jo' });
    expect([ambient.asked, named.asked[0]]).toEqual([[], `127.0.0.1:${mock.port}`]);
  });

  test('a SOCKS5 proxy resolves the name of the server', async () => {
    const { mock, identify } = await start({ names: [`DNS:${NAME}`] });
    const proxy = await startSocksProxy(mock.port);
    mock.logInAs({ token: TOKEN }, { server: `https://${NAME}`, 'proxy-url': `socks5://${proxy.host}` });
    expect(await identify()).toEqual(BEARER);
    expect(proxy.asked[0]).toBe(`${NAME}:443`);
  });

  test('a SOCKS5 proxy gets its login', async () => {
    const { mock, identify } = await start({ names: [`DNS:${NAME}`] });
    const proxy = await startSocksProxy(mock.port);
    mock.logInAs({ token: TOKEN }, { server: `https://${NAME}`, 'proxy-url': `socks5://jo:p%40ss@${proxy.host}` });
    expect(await identify()).toEqual(BEARER);
    expect(proxy.asked[0]).toBe('jo:p@ss');
  });

  test("a proxy with TLS is trusted by the system's authorities, also for a server without TLS", async () => {
    const { mock, certificate, write, run } = await start({ tls: false });
    const proxy = await startHttpProxy(mock.port, certificate);
    mock.logInAs({}, { 'proxy-url': `https://${proxy.host}` });
    await run({ SSL_CERT_FILE: write('roots.pem', certificate.cert) });
    expect(new Set(proxy.asked)).toEqual(new Set([mock.server]));
  });

  test('the refusal of a proxy is a failure, and no answer of the server', async () => {
    const { mock, run } = await start();
    const proxy = Object.assign(await startHttpProxy(mock.port), { refuses: true });
    mock.logInAs({ token: TOKEN }, { 'proxy-url': `http://${proxy.host}` });
    await expect(run()).rejects.toThrow(/through the proxy .*407|Proxy Authentication Required/);
  });
}
