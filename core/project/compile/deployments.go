package compile

import "github.com/ael-lang/ael/core/project"

func (c *compiler) readDeployments(section node) {
	c.project.Deployments = map[string]*project.Deployment{}
	for name, n := range section.fields() {
		deployment := &project.Deployment{Name: name, Position: n.position(), Gateway: n.get("gateway").text(), Place: map[string]project.Placement{}}
		deployment.Includes = n.get("includes").texts()
		for component, place := range n.get("place").fields() {
			placement := project.Placement{Position: place.position()}
			if !place.isText() {
				placement.Host, placement.Senders = new(readWorker(place)), place.get("senders").texts()
			}
			deployment.Place[component] = placement
		}
		c.project.Deployments[name] = deployment
	}
}
