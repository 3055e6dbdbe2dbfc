import { Option, type Command } from 'commander';
import * as z from 'zod';
import type { Environment } from '../analysis/environment';
import { findAnchor } from '../analysis/generation/placement';
import { findRefusalToGenerate, listNotesOnUnread } from '../analysis/generation/refusal';
import { GenerationRun, type GeneratedScope } from '../analysis/generation/run';
import {
  buildScope,
  dropRepeatedTargets,
  isNamed,
  listNamespaceTargets,
  listTargetsAmong,
  shareTarget,
  type AnyTarget,
  type NamespaceTarget,
  type Target,
} from '../analysis/targets';
import { CLIENT_CHOICES, DIALECT_CHOICES, generateSection, type Choices } from '../config/generate';
import { namespaceName } from '../config/values';
import { PROFILES } from '../generate/build-scope';
import { listProfilesFor, printPolicies, STANDARD_PROFILE } from '../generate/generate';
import { describeEdits } from '../generate/remarks/describe-edits';
import { printBlock } from '../manifests/edits/print';
import { findFamily, listFamiliesIn } from '../operators/families';
import type { JobFamily } from '../operators/generation';
import { unique, uniqueBy } from '../util/collections';
import { formatList } from '../util/words';
import { printNotes, reportOrphans, writePolicies, type WriteOptions } from './generate-write';
import { addCommandWithInput, collectOption, withInput, type Input, type InputOptions } from './input';
import { makeInert, printWarning } from './output';

interface GenerateFlags extends InputOptions, WriteOptions, Choices {
  readonly for?: readonly string[];
  readonly namespace?: readonly string[];
  readonly any?: readonly string[];
  readonly write?: boolean;
}

export function addGenerateCommand(program: Command): void {
  addCommandWithInput(program, 'generate', 'print least-privilege policies for jobs and webhook servers')
    .addOption(
      new Option('--for <Kind/name>', 'only for this resource (repeatable)')
        .argParser(collectOption)
        .conflicts(['namespace', 'any']),
    )
    .option('--namespace <name>', 'for all of this namespace, with a default deny (repeatable)', collectOption)
    .option('--any <Kind>', 'with --namespace: instead for any job of this kind there (repeatable)', collectOption)
    .addOption(new Option('--clients <who>', 'who may use a job').choices(CLIENT_CHOICES))
    .option('--monitoring', 'open metrics ports to the scraper, even where no monitor asks for it')
    .option('--no-monitoring', 'open only the metrics ports that the workspace scrapes')
    .option('--egress', 'also limit where the pods may connect to')
    .option('--no-egress', 'leave egress open, unless another policy limits it')
    .option('--internet', 'where egress is limited, let jobs download from public addresses')
    .option('--no-internet', 'where egress is limited, cut off the internet')
    .addOption(
      new Option('--profile <name>', 'the form of the policies, for the jobs that it fits').choices([
        STANDARD_PROFILE,
        ...PROFILES.map(({ id }) => id),
      ]),
    )
    .addOption(new Option('--dialect <name>', 'the kind of policy to write').choices(DIALECT_CHOICES))
    .option('--write', 'save each beside its job, with the labels and the kustomization entry that it needs')
    .addOption(new Option('--force', 'write, and replace earlier policies that differ').implies({ write: true }))
    .addOption(new Option('--dry-run', 'print what --write would change as a diff').implies({ write: true }))
    .addOption(
      new Option('--check', 'exit with 1 if saved policies are missing or out of date, and write nothing').conflicts([
        'write',
        'force',
        'dryRun',
      ]),
    )
    .action((paths: string[], flags: GenerateFlags) => withInput(paths, flags, (input) => runGenerate(input, flags)));
}

function runGenerate(input: Input, flags: GenerateFlags): void {
  const targets = chooseTargets(input, flags).map((target) => shareTarget(target, input.workspace.listEnvironments()));
  const refusal = findRefusalToGenerate(input.workspace, targets);
  if (refusal !== undefined) throw new Error(refusal.join(' '));
  if (flags.check && !flags.for && !flags.namespace) reportOrphans(input);
  if (targets.length === 0) return printWarning('found no job or webhook server to generate policies for');
  const { profile = STANDARD_PROFILE } = flags;
  const fits = (target: AnyTarget): boolean =>
    listProfilesFor(buildScope(target), target.environment.model).some(({ id }) => id === profile);
  if (profile !== STANDARD_PROFILE && !targets.some(fits))
    throw new Error(`the profile "${profile}" fits none of these resources`);
  const chosen = z.object(generateSection.shape).parse(flags);
  const run = new GenerationRun(targets, (earlier) => ({ ...earlier, ...chosen }));
  if (flags.write || flags.check) return writePolicies(input, run, flags);
  const results = run.generateTogether();
  process.stdout.write(results.map(printScope).join('---\n'));
  const unread = listNotesOnUnread(input.workspace, targets);
  printNotes(
    results.map((generatedScope) => {
      const needs = describeEdits(generatedScope).map((step) => `To make this work, ${step}. --write does so.`);
      return { generatedScope, notes: [...needs, ...generatedScope.advice, ...unread] };
    }),
  );
}

/** The policies, under comments that give the edits which they depend on. */
function printScope(generatedScope: GeneratedScope): string {
  const { embedded, policies, scope } = generatedScope;
  const fields =
    embedded && 'value' in embedded ? printBlock({ [embedded.field.key]: embedded.value }).split('\n') : [];
  const needs = describeEdits(generatedScope).map((step) => `Needed for ${scope.title}: ${step}.`);
  const comments = [...needs, ...fields.map((line) => `  ${line}`)].map((line) => `# ${makeInert(line)}\n`);
  return comments.join('') + printPolicies(policies);
}

function chooseTargets(input: Input, flags: GenerateFlags): AnyTarget[] {
  const { environments } = input;
  if (flags.namespace) return chooseNamespaces(input, flags.namespace, flags.any);
  if (flags.any) throw new Error('--any needs --namespace');
  return dropRepeatedTargets(
    flags.for?.flatMap((reference) => listTargetsNamed(reference, input)) ??
      environments.flatMap((environment) => listTargetsAmong(environment.listSubjects(), environment)),
  );
}

function listTargetsNamed(reference: string, { environments }: Input): Target[] {
  const named = environments.flatMap((environment) =>
    environment
      .listSubjects()
      .filter(({ resource, prediction }) => prediction.pods?.length && isNamed(resource, reference))
      .map(({ resource }) => ({ environment, resource })),
  );
  if (named.length === 0) throw new Error(`no resource with pods is named ${reference}`);
  return named;
}

function chooseNamespaces({ environments }: Input, names: readonly string[], kinds?: readonly string[]): AnyTarget[] {
  const populated = listNamespaceTargets(environments);
  return unique(names).flatMap((namespace) => {
    if (!namespaceName.safeParse(namespace).success) throw new Error(`"${namespace}" is not the name of a namespace`);
    const found = populated.filter((target) => target.namespace === namespace);
    if (found.length === 0 && !kinds) printWarning(`the workspace has no pods in namespace "${namespace}"`);
    const targets = found.length > 0 ? found : listEmptyNamespaceTargets(namespace, environments);
    if (!kinds) return targets;
    return targets.flatMap((target) => {
      const families = listFamiliesIn(target.environment.model.config);
      return unique(kinds.map((kind) => requireFamily(kind, families))).map((family) => ({ ...target, family }));
    });
  });
}

/** The targets for a namespace with no pods: the environments that declare it, or else the first. */
function listEmptyNamespaceTargets(namespace: string, environments: readonly Environment[]): NamespaceTarget[] {
  const all = environments.map((environment) => ({ environment, namespace }));
  const declaring = uniqueBy(all.filter(findAnchor), findAnchor);
  return declaring.length > 0 ? declaring : all.slice(0, 1);
}

function requireFamily(kind: string, families: readonly JobFamily[]): JobFamily {
  const family = findFamily(kind, families);
  if (family) return family;
  const kinds = families.map((each) => each.kind);
  throw new Error(`--any takes ${formatList(kinds, 'or', kinds.length)}`);
}
