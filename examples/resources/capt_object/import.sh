terraform import capt_object.front apiVersion=v1,kind=Service,namespace=team,name=front
