import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The folders of `server/src`, innermost first. Each may import only from those before it. */
const LAYERS = [
  'util',
  'manifests',
  'kubernetes',
  'config',
  'rendering',
  'gitops',
  'policy',
  'model',
  'traffic',
  'operators',
  'reachability',
  'generate',
  'checking',
  'rules',
  'analysis',
  'features',
  'sources',
  'lsp',
  'cli',
];
const FRONT_ENDS = ['lsp', 'cli'];

/** The files of `operators` that speak of any operator, and the layers that may import them. */
const OPERATORS_API = ['families', 'generation', 'live-objects', 'operator-pods', 'registry', 'systems?', 'unknown/.*'];
const READERS_OF_OPERATORS = ['generate', 'analysis', 'features', 'sources', ...FRONT_ENDS];

/** What only a dialect may mention. */
const DIALECT_WORDS = '/cilium|calico|antrea|AdminNetworkPolicy|(?<!Ray)(Cluster|Global)NetworkPolicy|EgressFirewall/i';
const NO_DIALECTS = [
  `Literal[value=${DIALECT_WORDS}]`,
  `TemplateElement[value.raw=${DIALECT_WORDS}]`,
  `Literal[regex.pattern=${DIALECT_WORDS}]`,
  `Identifier[name=${DIALECT_WORDS}]`,
].map((selector) => ({ selector, message: 'Only policy/dialects knows one dialect from another.' }));

/** The kinds and groups of job systems, which a `System` declares for the other layers. */
const SYSTEM_WORDS = String.raw`/Ray(Cluster|Job|Service)|(Train|PyTorch|TF|MPI|Dask)Job|JobSet|LeaderWorkerSet|TrainingRuntime|(Spark|Flink|Dask)[A-Z]|CronWorkflow|(ray|sparkoperator\W+k8s)\W+io|(kubeflow|dask|flink\W+apache)\W+org|volcano\W+sh/`;
const NO_SYSTEMS = ['Literal[value=', 'TemplateElement[value.raw=', 'Literal[regex.pattern='].map((start) => ({
  selector: `${start}${SYSTEM_WORDS}]`,
  message: 'Only operators/ knows one job system from another. Let its System declare this.',
}));

function restrictions(layer) {
  const outer = LAYERS.slice(LAYERS.indexOf(layer) + 1);
  const patterns = [{ regex: '^vscode$', message: 'Only client/ knows VS Code.' }];
  if (outer.length > 0) {
    patterns.push({
      regex: `^(\\.\\./)+(${outer.join('|')})/`,
      message: `${layer}/ must not know the layers above it.`,
    });
  }
  patterns.push({
    regex: String.raw`(^|/)dialects/`,
    message: 'Only policy/dialects knows one dialect from another. Go through its index.',
  });
  if (layer !== 'operators') {
    const isAllowed = READERS_OF_OPERATORS.includes(layer);
    patterns.push({
      regex: `^(\\.\\./)+operators/${isAllowed ? `(?!(${OPERATORS_API.join('|')})$)` : ''}`,
      message: 'Only operators/ knows one operator from another. Let its System declare this.',
    });
  }
  if (!FRONT_ENDS.includes(layer) && layer !== 'sources') {
    patterns.push({ regex: String.raw`^\..*/baseline/`, message: 'A baseline only filters finished findings.' });
  }
  if (layer !== 'lsp') {
    patterns.push({ regex: '^vscode-languageserver', message: 'Only lsp/ knows the protocol.' });
  }
  if (layer !== 'sources') {
    patterns.push({
      regex: '^(node:(fs|child_process|net|https?)|@kubernetes/)',
      message: 'Only sources/ touches disk, processes or the network.',
    });
  }
  return {
    files: [`server/src/${layer}/**/*.ts`],
    rules: {
      'no-restricted-imports': ['error', { patterns }],
      ...(FRONT_ENDS.includes(layer) ? {} : { 'no-console': 'error' }),
    },
  };
}

export default defineConfig(
  { ignores: ['dist', 'out', '.tools', '.vscode-test'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['test/**/*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['client/**/*.ts', 'server/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['client/**/*.ts', 'server/**/*.ts'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts'] })],
    },
    rules: { 'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }] },
  },
  LAYERS.map(restrictions),
  {
    files: ['server/src/**/*.ts'],
    ignores: ['server/src/sources/fetch/**'],
    rules: { 'no-restricted-globals': ['error', { name: 'fetch', message: 'Only sources/fetch downloads.' }] },
  },
  {
    files: ['server/src/**/*.ts', 'client/**/*.ts'],
    // The others only list names: the values of a setting, and the scopes, fields and versions of kinds.
    ignores: [
      'server/src/policy/dialects/**',
      'server/src/config/{cluster,generate}.ts',
      'server/src/manifests/{resource,telltales}.ts',
      'server/src/kubernetes/validation/versions.ts',
    ],
    rules: { 'no-restricted-syntax': ['error', ...NO_DIALECTS, ...NO_SYSTEMS] },
  },
  {
    files: ['server/src/operators/**/*.ts'],
    rules: { 'no-restricted-syntax': ['error', ...NO_DIALECTS] },
  },
);
