import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Box } from '../../../client/src/preview/drawing/geometry';
import { layOut } from '../../../client/src/preview/drawing/layout';
import { listLayouts } from '../../../client/src/preview/drawing/overview-layout';
import { toSvg } from '../../../client/src/preview/drawing/svg-file';
import { findOfferedPlace, parseAction } from '../../../client/src/preview/messages';
import { toMermaid } from '../../../server/src/features/preview/mermaid';
import { deployment, env, inNamespace, pods, policy, rayCluster, tcp, template } from '../../support/manifests';
import { overview, preview } from '../../support/preview';
import { TENANTS } from '../../support/preview-workspaces';
import { analyse } from '../../support/workspace';

const OWN = { 'ray.io/cluster': 'demo' };
const client = (id: string) => deployment(id, env({ RAY_ADDRESS: 'ray://demo-head-svc.ml:10001' }));
const ordinary = preview(
  analyse([rayCluster('demo'), client('notebook'), policy('demo', OWN, { ingress: [{ from: [pods(OWN)] }] })]),
);

/** The ordinary graph, with one text in place of every name. */
function named(text: string) {
  const { graph } = ordinary;
  return {
    ...graph,
    title: text,
    nodes: graph.nodes.map((node) => ({ ...node, title: text, subtitle: text, namespace: node.namespace && text })),
    edges: graph.edges.map((edge) => ({ ...edge, title: text })),
  };
}

const apart = (a: Box, b: Box) =>
  Math.abs(a.x - b.x) >= (a.width + b.width) / 2 || Math.abs(a.y - b.y) >= (a.height + b.height) / 2;
const holds = (a: Box, b: Box) =>
  Math.abs(a.x - b.x) <= (a.width - b.width) / 2 && Math.abs(a.y - b.y) <= (a.height - b.height) / 2;
const findOverlapping = (boxes: Box[]) => boxes.filter((a, at) => !boxes.slice(at + 1).every((b) => apart(a, b)));

const HOSTILE = [
  '<script>x()</script>',
  '"><a href="x">',
  '"]\nclick n0 call x()',
  '%%{init: {}}%%',
  '`**b**`',
  '#quot;&lt;',
  '\0\ud800',
  '__proto__',
];

describe('exports', () => {
  test('Mermaid has the frames, and a line of its own for each state', () => {
    expect(ordinary.mermaid.split('\n').filter((line) => !line.includes('linkStyle'))).toEqual([
      'flowchart TB',
      '  subgraph ns0["ml"]',
      '    subgraph job["RayCluster demo"]',
      '      n0["head"]',
      '      n1["workers"]',
      '    end',
      '    n2["notebook (Deployment)"]',
      '  end',
      '  n3(["Anywhere"])',
      '  subgraph ns2["kube-system"]',
      '    n4["Cluster DNS"]',
      '  end',
      '  n2 ==x|"TCP 10001 (needed, blocked)"| n0',
      '  job -.->|"all ports (open, not needed)"| n3',
      '  n0 <-->|"all TCP (needed, allowed)"| n1',
      '  job -->|"TCP+UDP 53 (needed, allowed)"| n4',
      '',
    ]);
  });

  test('Mermaid has no badges, so it draws an arrow for what is open to all', () => {
    const { mermaid } = overview(analyse([deployment('api')]));
    expect(mermaid).toContain('anyone(["Anyone"]) -.->|"from anyone (open, not needed)"| n0');
    expect(mermaid).toContain('n0 -.->|"to anywhere (open, not needed)"| anywhere(["Anywhere"])');
  });

  test('SVG has the names and a legend, and refers to nothing outside itself', () => {
    const svg = toSvg(ordinary.graph);
    for (const text of ['notebook', 'TCP 10001', 'Needed, blocked: 1', 'Unknown: 0', 'Needed, allowed: 2'])
      expect(svg).toContain(`>${text}</text>`);
    expect(svg).not.toMatch(/var\(|url\(|href|<style|<script|data-|NaN|Infinity/);
  });

  test('both say that they are a proposal with generated policies, and only then', () => {
    const proposal = preview(analyse([rayCluster('demo')]), 'generated');
    const sayProposal = ({ graph, mermaid }: typeof ordinary) =>
      [toSvg(graph), mermaid].map((text) => text.includes('Proposal: '));
    expect([sayProposal(proposal), sayProposal(ordinary)]).toEqual([
      [true, true],
      [false, false],
    ]);
  });

  test.each(HOSTILE)('the name %j stays text', (name) => {
    const [hostile, plain] = [named(name), named('plain')];
    const tags = (svg: string) => svg.replace(/"[^"<>]*"/g, '""').match(/<[^<>]*>/g);
    expect(tags(toSvg(hostile))).toEqual(tags(toSvg(plain)));
    expect(toSvg(hostile).trimEnd()).not.toMatch(/&(?!#\d+;)|\p{C}/u);

    const structure = (mermaid: string) => mermaid.replace(/"([\w .,/=+()-]|#\d+;)*"/g, '""');
    expect(structure(toMermaid(hostile))).toBe(structure(toMermaid(plain)));
  });
});

test('no two cards or pills overlap, and each card lies in the frame of its namespace', () => {
  const namespaces = fc.constantFrom('ml', 'web', 'kube-system');
  const selectors = fc.constantFrom(
    OWN,
    { 'ray.io/node-type': 'head' },
    { 'ray.io/group': 'g0' },
    { 'ray.io/group': 'g1' },
  );
  const peers = fc.oneof(
    selectors.map((labels) => pods(labels)),
    namespaces.map(inNamespace),
    fc.constant({ ipBlock: { cidr: '10.0.0.0/8' } }),
  );
  const rules = fc.array(
    fc.record({ peers: fc.array(peers, { maxLength: 2 }), ports: fc.subarray([53, 6379, 10001]) }),
    { maxLength: 2 },
  );
  const policies = fc.array(fc.record({ selector: selectors, ingress: rules, egress: rules }), { maxLength: 3 });
  fc.assert(
    fc.property(fc.nat(6), fc.array(namespaces, { maxLength: 7 }), policies, (groups, callers, written) => {
      const workerGroupSpecs = Array.from({ length: groups }, (_, at) => ({
        groupName: `g${at}`,
        replicas: 2,
        template: template(),
      }));
      const { graph } = preview(
        analyse([
          rayCluster('demo', { workerGroupSpecs }),
          ...callers.map((namespace, at) => client(`${namespace}/c${at}`)),
          ...written.map(({ selector, ingress, egress }, at) =>
            policy(`p${at}`, selector, {
              ingress: ingress.map((rule) => ({ from: rule.peers, ports: tcp(...rule.ports) })),
              egress: egress.map((rule) => ({ to: rule.peers, ports: tcp(...rule.ports) })),
            }),
          ),
        ]),
      );
      const { nodes, edges, frames } = layOut(graph);
      const boxes = [...nodes.map(({ box }) => box), ...edges.map(({ pill }) => pill)];
      expect(findOverlapping(boxes)).toEqual([]);
      for (const { node, box } of nodes) {
        const around = frames.filter((frame) => !frame.isJob && holds(frame.box, box)).map(({ caption }) => caption);
        expect(around).toEqual(node.namespace === undefined ? [] : [node.namespace]);
      }
    }),
    { numRuns: 40, seed: 7 },
  );
});

test.each([undefined, 'vision', 'data'])(
  'in the overview of %s, nothing overlaps and each badge is on its card',
  (namespace) => {
    const { graph, mermaid } = overview(analyse(TENANTS), { namespace });
    for (const { nodes, edges, width, height } of listLayouts(graph)) {
      const boxes = [
        ...nodes.map(({ box }) => box),
        ...edges.flatMap(({ edge, pill }) => ('from' in edge.route ? pill : [])),
      ];
      expect([nodes.length, edges.length]).toEqual([graph.nodes.length, graph.edges.length]);
      expect(findOverlapping(boxes)).toEqual([]);
      expect(boxes.filter((box) => !holds({ x: width / 2, y: height / 2, width, height }, box))).toEqual([]);
      for (const {
        edge: { route },
        pill,
      } of edges) {
        const under = nodes.filter(({ box }) => holds(box, pill)).map(({ node }) => node.id);
        expect(under).toEqual('members' in route ? route.members : []);
      }
    }
    expect(toSvg(graph) + mermaid).not.toMatch(/NaN|Infinity|n-1/);
  },
);

describe('messages from the webview', () => {
  test('are dropped unless they have a known shape', () => {
    expect(parseAction({ type: 'applyFix', edge: 'e', title: 't' })).toEqual({
      type: 'applyFix',
      edge: 'e',
      title: 't',
    });
    const malformed = [
      null,
      'save',
      { type: 'run' },
      { type: 'variant', variant: 'x' },
      { type: 'findFixes', edge: 1 },
      { type: 'openFold', opens: { own: -1 } },
      { type: 'go', topic: {} },
    ];
    expect(malformed.map(parseAction)).toEqual(malformed.map(() => undefined));
  });

  test('open only the places that the screen offers', () => {
    const screen = { kind: 'preview', preview: ordinary, variant: 'written' } as const;
    const place = ordinary.graph.nodes[0].place!;
    expect(findOfferedPlace(screen, place)).toEqual(place);
    expect(findOfferedPlace(screen, { ...place, path: '/repo/other.yaml' })).toBeUndefined();
  });
});
