/** The ends of the connections under `flows` and `never`. */
import * as z from 'zod';
import { addressRange, domainName, labels, podPeer } from './values';

const FORMS = [['namespace', 'namespaceLabels', 'labels'], ['addresses'], ['domains'], ['destination']] as const;
const ONE_FORM = 'Give only one of these: pods, addresses, domains or a destination';

const plainEnd = podPeer.extend({
  namespaceLabels: labels.optional().describe('Labels that the namespace of the pods carries.'),
  addresses: z.array(addressRange).min(1).optional().describe('Addresses outside the pod network.'),
  domains: z.array(domainName).min(1).optional().describe('Outside hosts. In *.example.com, the star is one label.'),
  destination: z.string().optional().describe('The name of one of the destinations.'),
});

export type PlainConfiguredEnd = z.infer<typeof plainEnd>;

export const end = plainEnd
  .extend({ except: z.array(plainEnd.refine(hasOneForm, ONE_FORM)).optional().describe('Ends to leave out.') })
  .refine(hasOneForm, ONE_FORM);

export type ConfiguredEnd = z.infer<typeof end>;

function hasOneForm(written: PlainConfiguredEnd): boolean {
  return FORMS.filter((keys) => keys.some((key) => written[key] !== undefined)).length <= 1;
}
