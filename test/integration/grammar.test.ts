import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, test } from 'vitest';
import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';
import { root } from '../../scripts/lib/paths.mjs';
import { describeWithPrograms } from '../support/programs';

interface Contribution {
  scopeName: string;
  path: string;
  injectTo?: string[];
}

function grammarsOf(extension: string): Contribution[] {
  const { contributes } = JSON.parse(readFileSync(path.join(extension, 'package.json'), 'utf8'));
  return contributes.grammars.map((each: Contribution) => ({ ...each, path: path.join(extension, each.path) }));
}

/** The editor's own YAML extension, wherever the installer put it below the program's prefix. */
function yamlExtension(program: string) {
  const prefix = path.dirname(path.dirname(realpathSync(program)));
  const homes = ['.', 'share/code-server', 'lib/code-server'].map((home) => path.join(prefix, home, 'lib/vscode'));
  return path.join(homes.find(existsSync) ?? expect.fail(`no editor below ${prefix}`), 'extensions/yaml');
}

async function loadYaml(grammars: Contribution[]) {
  await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve('vscode-oniguruma/release/onig.wasm')));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    getInjections: (scope) =>
      grammars.filter(({ injectTo }) => injectTo?.includes(scope)).map((each) => each.scopeName),
    loadGrammar: async (scope) => {
      const file = grammars.find(({ scopeName }) => scopeName === scope)?.path;
      return file ? textmate.parseRawGrammar(readFileSync(file, 'utf8'), file) : null;
    },
  });
  return (await registry.loadGrammar('source.yaml'))!;
}

function tokenize(grammar: textmate.IGrammar, text: string) {
  let state = textmate.INITIAL;
  return text.split('\n').flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map(({ startIndex, endIndex, scopes }) => ({ text: line.slice(startIndex, endIndex), scopes }));
  });
}

const MARKED = `# jobnet-ignore: dns-blocked, egress-blocked it needs neither
spec:
  matchLabels:
    ray.io/cluster: demo # jobnet-ignore: label-not-on-pod
    "job-name": etl
  other: { batch.kubernetes.io/job-name: etl, app: api }
  matchExpressions:
    - key: volcano.sh/job-name
      operator: NotIn
    - { key: app, operator: "Exists" }
  cidr: 10.0.0.0/8
  except: [10.1.0.0/16, "fd00::/8"]`;

const UNMARKED = `apiVersion: ray.io/v1
# ray.io/cluster: 10.0.0.0/8, operator: In, and jobnet-ignore: nothing
my-job-name: job-name
example.ray.io/cluster: In
operator: Inside
url: http://10.0.0.1/8080
note: "# jobnet-ignore: dns-blocked"
script: |
  ray.io/cluster: 10.0.0.0/8`;

describeWithPrograms("the grammar, injected into the editor's YAML", ['code-server'], (programs) => {
  const builtIn = grammarsOf(yamlExtension(programs['code-server']));
  const isOurs = (scope: string) => scope.endsWith('.jobnet');
  const marks = async (text: string) =>
    tokenize(await loadYaml([...builtIn, ...grammarsOf(root)]), text).flatMap(({ text, scopes }) =>
      scopes.filter(isOurs).map((scope) => `${scope.split('.').at(-2)} ${text}`),
    );

  test('marks operator labels, selector operators, CIDRs and ignore comments', async () => {
    expect(await marks(MARKED)).toEqual([
      'ignore jobnet-ignore:',
      'rule dns-blocked, egress-blocked',
      'operator-label ray.io/cluster',
      'ignore jobnet-ignore:',
      'rule label-not-on-pod',
      'operator-label job-name',
      'operator-label batch.kubernetes.io/job-name',
      'operator-label volcano.sh/job-name',
      'selector-operator NotIn',
      'selector-operator Exists',
      'cidr 10.0.0.0/8',
      'cidr 10.1.0.0/16',
      'cidr fd00::/8',
    ]);
  });

  test('leaves near misses alone', async () => {
    expect(await marks(UNMARKED)).toEqual([]);
  });

  test("changes none of YAML's own scopes", async () => {
    const byCharacter = async (grammars: Contribution[]) =>
      tokenize(await loadYaml(grammars), MARKED).flatMap(({ text, scopes }) =>
        Array.from(text, (character) => `${character} ${scopes.filter((scope) => !isOurs(scope))}`),
      );
    expect(await byCharacter([...builtIn, ...grammarsOf(root)])).toEqual(await byCharacter(builtIn));
  });
});
