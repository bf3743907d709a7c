terraform import capt_dns_record_set.app app.example.com/A
