/**
 * A host of its own: new network, mount, process and host name spaces. They have no name on the machine, and last only
 * as long as a process that waits on a pipe from the test. So however the test ends, the kernel removes all of it.
 */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';

/** The only place where programs write. Each sandbox mounts its own, in memory. */
const SCRATCH = '/dev/shm';

export type Variables = Record<string, string>;

/** A program that was started in a sandbox. */
export class Run {
  output = '';
  /** Undefined while it runs. */
  status: number | string | undefined;
  private readonly ended: Promise<void>;

  constructor(
    readonly child: ChildProcessWithoutNullStreams,
    private readonly title: string,
  ) {
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (this.output += chunk));
    // A program need not read its input.
    child.stdin.on('error', () => {});
    this.ended = new Promise((resolve) => {
      const end = (status: number | string) => resolve(void (this.status = status));
      child.on('close', (code, signal) => end(code ?? signal!)).on('error', (error) => end(error.message));
    });
  }

  /** Its output. Throws unless it exits with 0. */
  async succeeds() {
    await this.ended;
    if (this.status !== 0) throw this.failure();
    return this.output;
  }

  /** Waits for some output. Throws if it ends first. */
  async prints(text: string) {
    while (!this.output.includes(text)) {
      if (this.status !== undefined) throw this.failure();
      await Promise.race([this.ended, once(this.child.stdout, 'data')]);
    }
  }

  describe() {
    return `${this.title} ${this.status === undefined ? 'is running' : `ended with ${this.status}`}:\n${this.output}`;
  }

  private failure() {
    return new Error(this.describe());
  }
}

export class Sandbox {
  /** The programs that were started and not waited for at once. */
  readonly runs: Run[] = [];
  private readonly keeper: Run;

  constructor(readonly name: string) {
    const spaces = ['--net', '--mount', '--uts', '--pid', '--fork', '--kill-child', '--mount-proc'];
    const script = `mount -t tmpfs scratch ${SCRATCH} && echo "$0" >/proc/sys/kernel/hostname && echo ready && read -r _`;
    this.keeper = new Run(spawn('unshare', [...spaces, 'sh', '-c', script, name]), `The sandbox ${name}`);
  }

  /** By which the machine, and so the router, knows its namespaces. */
  get pid() {
    return this.keeper.child.pid!;
  }

  async open() {
    await this.keeper.prints('ready');
    await this.run(['ip', 'link', 'set', 'lo', 'up']);
  }

  /** Ending the first process of a process namespace ends all the others. */
  async close() {
    this.keeper.child.stdin.end();
    await this.keeper.succeeds().catch(() => {});
  }

  start(command: string[], variables: Variables = {}) {
    const inside = [
      '--mount',
      '--uts',
      `--pid=/proc/${this.pid}/ns/pid_for_children`,
      `--wd=/proc/${this.pid}/root${SCRATCH}`,
    ];
    const run = this.enter(inside, command, variables);
    this.runs.push(run);
    return run;
  }

  /** Runs a command in the network alone, where it still sees the machine's processes. Gives its output. */
  run(command: string[], input = '') {
    const run = this.enter([], command, {});
    run.child.stdin.end(input);
    return run.succeeds();
  }

  /** Replaces a file such as `/etc/hosts`, for this sandbox alone. */
  async cover(file: string, text: string) {
    const script = `copy=${SCRATCH}/$(basename "$0") && printf %s "$1" >"$copy" && mount --bind "$copy" "$0"`;
    await this.enter(['--mount'], ['sh', '-c', script, file, text], {}).succeeds();
  }

  private enter(spaces: string[], command: string[], variables: Variables) {
    const isApart =
      this.keeper.output.includes('ready') &&
      readlinkSync(`/proc/${this.pid}/ns/net`) !== readlinkSync('/proc/self/ns/net');
    if (!isApart || this.keeper.status !== undefined) throw new Error(`The sandbox ${this.name} is not open.`);
    // None of the machine's variables get in, since they may name a proxy or a real cluster.
    const env = { PATH: process.env.PATH, HOME: SCRATCH, TMPDIR: SCRATCH, PYTHONUNBUFFERED: '1', ...variables };
    const child = spawn('nsenter', ['--target', String(this.pid), '--net', ...spaces, '--', ...command], { env });
    return new Run(child, `In ${this.name}, ${command.join(' ')}`);
  }
}
