import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deriveNode, toJson } from '../../server/src/manifests/nodes';
import type { Release } from '../../server/src/rendering/helm/release';
import { setValue } from '../../server/src/rendering/helm/set-value';
import { temporaryFolder } from '../support/folder';
import { deployRelease, inlineValues } from '../support/helm';
import { describeWithPrograms } from '../support/programs';

const ECHO = `apiVersion: v1
kind: Echo
metadata: { name: {{ .Release.Name }}-echo, namespace: {{ .Release.Namespace }} }
values: {{ toJson .Values }}
`;

function writeChart(files: Record<string, string> = {}) {
  return temporaryFolder({
    'Chart.yaml': 'apiVersion: v2\nname: gate\nversion: 1.0.0\n',
    'templates/echo.yaml': ECHO,
    ...files,
  });
}

async function echo(chart: string, release: Partial<Release>) {
  const { resources } = await deployRelease({ chart, name: 'gate', namespace: undefined, values: [], ...release });
  return { ...resources[0], values: resources[0].root.get('values').json() };
}

const text = (value: string) => deriveNode(value, inlineValues('{}'));

describeWithPrograms('the values of a release', ['helm'], () => {
  const files = { 'values.yaml': 'a: 1\nb: 1\nc: 1\nd: 1\n', 'more.yaml': 'b: 3\nc: 3\n' };

  test('merge in order, inline or not, and leave no file behind', async () => {
    const [chart, temporary] = [writeChart(files), temporaryFolder({})];
    vi.stubEnv('TMPDIR', temporary);
    onTestFinished(() => void vi.unstubAllEnvs());
    const values = [inlineValues('{ a: 2, b: 2 }'), `${chart}/more.yaml`, inlineValues('c: 4')];
    expect((await echo(chart, { values })).values).toEqual({ a: 2, b: 3, c: 4, d: 1 });
    expect(readdirSync(temporary)).toEqual([]);
  });

  test('can replace the defaults of the chart', async () => {
    const chart = writeChart(files);
    const release = { values: [`${chart}/more.yaml`], replacesDefaults: true };
    expect((await echo(chart, release)).values).toEqual({ b: 3, c: 3 });
    expect(readdirSync(`${chart}/templates`)).toEqual(['echo.yaml']);
  });

  test('keep their placeholders, as do the name and the namespace', async () => {
    const written = { host: 'db.‹${ZONE}›', '‹key›': ['‹{{ index . "a: b" }}›'] };
    const values = [deriveNode(written, inlineValues('{}'))];
    expect(await echo(writeChart(), { name: '‹${APP}›', namespace: 'team-‹${TEAM}›', values })).toMatchObject({
      name: '‹${APP}›-echo',
      namespace: 'team-‹${TEAM}›',
      values: written,
    });
    expect((await echo(writeChart(), {})).namespace).toBe('‹gate-namespace›');
  });

  test('keep the placeholder of a port that a template makes a number', async () => {
    const chart = writeChart({
      'templates/echo.yaml': ECHO.replace(
        '.Values',
        '(list (int .Values.webPort) (printf "db:%d" (int .Values.ports.db)))',
      ),
    });
    const values = [deriveNode({ webPort: '‹${WEB}›', ports: { db: '‹${DB}›' } }, inlineValues('{}'))];
    expect((await echo(chart, { values })).values).toEqual(['‹${WEB}›', 'db:‹${DB}›']);
  });

  test.for([false, true])('are set by path as Helm sets them, with asString %s', (asString) => {
    const pairs = Object.entries({
      'a.b': '80',
      'a.c': '007',
      'list[1].port': '-5',
      'list[0]': 'TRUE',
      'grid[0][1]': '1.5',
      'labels.app\\.kubernetes\\.io/name': 'null',
      hosts: '{a,2,b\\,c}',
      empty: '',
    });
    const flags = pairs.map(([path, value]) => `--set${asString ? '-string' : ''}=${path}=${value}`);
    const output = execFileSync('helm', ['template', 'gate', writeChart(), ...flags], { encoding: 'utf8' });
    const values = pairs.reduce(
      (into, [path, value]) => setValue(path, text(value), { asString, into }),
      inlineValues('{}'),
    );
    expect(toJson(values)).toEqual(JSON.parse(/^values: (.*)/m.exec(output)![1]));
  });
});

test.for(['', 'a..b', 'a.', 'a[x]', 'a[99999999]', '[0]'])('refuses the path %j', (path) => {
  expect(() => setValue(path, text('1'))).toThrow('malformed');
});
