package acceptance

func (f *fixture) txt(label, rdata string, attributes ...string) string {
	block := "resource \"capt_dns_record_set\" \"" + label + "\" {\nfqdn = \"NS.example.test\"\ntype = \"TXT\"\nrdata = " + rdata + "\n"
	for _, attribute := range attributes {
		block += attribute + "\n"
	}
	return block + "}\n"
}
